"""A source in a seeded random order, by way of a temporary file."""

import array
import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator

import numpy as np

from onlinenb.formats.batch import Batch

BATCH_BYTES = 1 << 18


def shuffled(source: Iterable[Batch], seed: int) -> Iterator[Batch]:
    """Takes 16 bytes of memory a record. The file has no name, so only we can write to it."""
    ends = array.array("q", [0])
    with tempfile.TemporaryFile() as spool:
        for batch in source:
            for record, place in zip(batch.records, batch.places, strict=True):
                ends.append(ends[-1] + spool.write(pickle.dumps((record, place))))
            yield Batch([], notices=batch.notices)
        spool.flush()
        records, places, size = [], [], 0
        for i in np.random.default_rng(seed).permutation(len(ends) - 1):
            data = os.pread(spool.fileno(), ends[i + 1] - ends[i], ends[i])
            record, place = pickle.loads(data)
            records.append(record)
            places.append(place)
            size += len(data)
            if size > BATCH_BYTES:
                yield Batch(records, places)
                records, places, size = [], [], 0
        yield Batch(records, places)
