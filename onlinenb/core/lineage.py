"""Which saved models a model has grown from, so that a merge does not count one of them twice."""

import hashlib

from onlinenb.core.engine import Engine

UNKNOWN_PAST = b""  # in the lineage of a model from format 1
FIRST, LAST = 16, 240  # marks that are kept of a long line


def mark_of(engine: Engine) -> bytes:
    """Of what it has counted, so it is the same after saving and loading."""
    count = engine.classes.count
    digest = hashlib.blake2b(repr(engine.classes.totals()).encode(errors="replace"), digest_size=12)
    for channel in engine.schema.channels()[:64]:
        cells = channel.first.cells
        sums = channel.first.table.view()[:1, :, :count] if cells is None else cells.row_sums()
        digest.update(sums.tobytes())
        for row in range(min(channel.size(), 64)):
            digest.update(channel.vocabulary.key(row))
    return digest.digest()


def stamp(engine: Engine) -> None:
    """The model is, or is about to be, in a file that others may start from."""
    if not engine.empty:
        marks = list(dict.fromkeys([*engine.lineage, mark_of(engine)]))
        engine.lineage = marks if len(marks) <= FIRST + LAST else marks[:FIRST] + marks[-LAST:]


def may_be_source(part: Engine, base: Engine) -> bool:
    """Whether the base could be an export of the part. Exporting leaves no mark in a folder."""
    if mark_of(base) in part.lineage:
        return False
    totals = part.classes.totals()
    ours = {(channel.name, channel.role): channel for channel in part.schema.channels()}
    for channel in base.schema.channels():
        if (own := ours.get((channel.name, channel.role))) is None:
            if type(channel.name) is str:  # a facet may have been closed since
                return False
        elif channel.size() and not own.was_pruned:
            tokens = [channel.vocabulary.token(row) for row in range(min(channel.size(), 1000))]
            if (own.vocabulary.rows_of(tokens) < 0).mean() > 0.05:  # a few may have been erased
                return False
    return all(totals.get(label, 0) >= weight for label, weight in base.classes.totals().items())
