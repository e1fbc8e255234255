import pytest

from tests.support import tickets, write_table


@pytest.fixture
def table(tmp_path):
    """A CSV of 300 tickets, whose label is the column `team`."""
    rows = [[e["body"], e["channel"], e["age"], e["label"]] for e in tickets(300)]
    return write_table(tmp_path / "tickets.csv", ["body", "channel", "age", "team"], rows)
