"""The model that a worker predicts with: what its own shards and all the others have learned."""

import time

import msgspec

from onlinenb.core.engine import Engine
from onlinenb.core.engines import new_engine, restore_engine
from onlinenb.core.merging import merge
from onlinenb.kafka.client import Interrupted
from onlinenb.kafka.state import Blobs

FOLLOW_SECONDS = 0.25


class View:
    """It learns this worker's events as they come, and so keeps AdaptiveNB's weights and short
    memories its own. Its long counts are merged afresh when other workers' snapshots arrive."""

    def __init__(
        self, models: Blobs, own: dict[int, Engine], total: int, first: Engine | None
    ) -> None:
        """`first` stands in for shard 0, which carries the --init model, until that is stored."""
        self.models, self.own = models, own
        self.others: dict[int, Engine] = {0: first} if first and 0 not in own else {}
        self.alone = len(own) == total
        self.due = 0.0
        self.loaded: dict[int, tuple[int, str]] = {}
        models.changed = set(models.chunks)
        self.load()
        if not (own or self.others):
            raise Interrupted("the group's model is still being written")
        self.engine = next(iter((own or self.others).values()))
        if total > 1 or not own:
            self.engine = new_engine(msgspec.structs.replace(self.engine.settings, shards=1))
            self.engine.schema.losses.listens = True  # the shards tell of their own
            self.merge(counts_only=False)

    def load(self) -> bool:
        loaded = False
        for shard in sorted({shard for shard, _ in self.models.changed} - self.own.keys()):
            newest = self.models.newest(shard)
            if newest and newest != self.loaded.get(shard):
                with self.models.model(shard, newest) as content:
                    self.others[shard], loaded = restore_engine(content.model), True
                self.loaded[shard] = newest
        self.models.changed = set()
        return loaded

    def merge(self, counts_only: bool) -> None:
        for engine in [*self.own.values(), *self.others.values()]:
            merge(self.engine, engine, counts_only, what_fits=True)

    def refresh(self) -> None:
        """Takes at most a tenth of the time."""
        began = time.monotonic()
        if self.alone or began < self.due:
            return
        self.models.follow()
        if self.load():
            with self.engine:
                self.engine.forget_counts(recent_too=not self.own)
                self.merge(counts_only=bool(self.own))
        self.due = began + max(FOLLOW_SECONDS, 10 * (time.monotonic() - began))
