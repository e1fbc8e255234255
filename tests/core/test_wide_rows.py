"""Wide rows go a block at a time, and give what they would one by one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinenb import GaussianNB
from tests.support import cli, parsed, write_table


def awkward(seed, rows=420, width=150):
    """Ordinary columns among constant, sparse, gappy, wild, drifting and far-off ones."""
    rng = np.random.default_rng(seed)
    y = rng.choice(4, rows, p=[0.5, 0.3, 0.19, 0.01])
    y[: rng.integers(100)] %= 2
    y[y == 3] = 3 * (seed % 2)
    X = rng.normal(size=(rows, width)) + 0.1 * rng.normal(size=(4, width))[y]
    X[:, 0], X[:, 1] = 7.0, rng.random(rows) < 0.02
    X[rng.random(rows) < 0.05, 2] = np.nan
    X[rng.integers(rows), 3] = 1e9
    X[:, 4] += 1e12
    X[:, 5] += 50 * y
    X[:, 6] *= np.linspace(0.01, 30, rows)
    X[:, 7:40] *= 10.0 ** rng.integers(-40, 40, 33)
    X[rng.integers(rows)] = np.nan
    return X, y


@given(st.integers(0, 10**6), st.sampled_from([0.0, 1.0, 30.0]))
def test_a_block_equals_its_rows(seed, floor):
    X, y = awkward(seed)
    by_block, by_row = GaussianNB(variance_floor=floor), GaussianNB(variance_floor=floor)
    # A column-major array goes row by row.
    expected = by_row.predict_then_learn(np.asfortranarray(X), y)
    assert by_block.predict_then_learn(X, y) == pytest.approx(expected, abs=1e-9)
    assert (by_block.theta_ == by_row.theta_).all() and (by_block.var_ == by_row.var_).all()


def test_replaying_a_wide_table_predicts_what_running_it_does(tmp_path):
    X, y = awkward(2, 1500)
    X[:, 7:40] = np.random.default_rng(0).normal(size=(1500, 33))
    rows = [[f"c{c}", *np.round(x, 4).tolist()] for x, c in zip(X, y, strict=True)]
    rows[700][0], rows[800][9], rows[900] = "", "oops", rows[900][:-1]
    path = write_table(tmp_path / "wide.csv", ["label", *[f"x{j}" for j in range(150)]], rows)
    replayed = cli("replay", path, "--model", "gaussian", "--predictions", "-")
    assert "line 802: column 'x8'" in replayed.err and "line 902 is set aside" in replayed.err
    ran = parsed(cli("run", "--model", "gaussian", stdin=parsed(cli("publish", path).out)).out)
    assert len(ran) > 1490
    for ours, expected in zip(parsed(replayed.out), ran, strict=True):
        assert ours == expected | {"proba": pytest.approx(expected["proba"], abs=1e-9)}


def test_the_rows_before_a_fault_in_reading_are_answered(tmp_path):
    X = np.random.default_rng(0).normal(size=(3000, 45)).round(3)
    rows = [[*x, "ab"[i % 2]] for i, x in enumerate(X.tolist())]
    path = write_table(tmp_path / "wide.csv", [*[f"x{j}" for j in range(45)], "label"], rows)
    path.write_bytes(path.read_bytes() + b"\xff")
    done = cli("replay", path, "--predictions", "-", status=1)
    assert "not UTF-8" in done.err and len(parsed(done.out)) > 3000 - 512
