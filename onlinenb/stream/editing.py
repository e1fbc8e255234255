"""Changing a consumer's model, so that its remembered events and waiting labels follow."""

from dataclasses import dataclass, field
from typing import Any

from onlinenb.core import editing
from onlinenb.core.describe import size_of
from onlinenb.core.engine import Engine
from onlinenb.core.engines import restore_engine
from onlinenb.core.spelling import as_text, fold
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.labels import needs_case


@dataclass
class Edit:
    """A replacement comes first, and the other changes apply to it."""

    renames: dict[str, str] = field(default_factory=dict)
    drops: list[str] = field(default_factory=list)
    ignores: list[str] = field(default_factory=list)
    bounds: dict[str, Any] = field(default_factory=dict)
    replacement: Engine | None = None

    def apply(self, shards: list[Consumer]) -> tuple[list[Consumer], list[str]]:
        """To all the shards of one model. Gives them as they now are, and what has changed."""
        told = []
        if self.replacement is not None:
            told.append(f"replaced {about(shards)} with {about([Consumer(self.replacement)])}")
            shards = [self.replaced(shard, number) for number, shard in enumerate(shards)]
        told += self.checked(shards)
        before = [size_of(shard.engine) for shard in shards]
        changes: dict[str, str | None] = {**self.renames, **dict.fromkeys(self.drops)}
        for shard in shards:
            engine, key_of = shard.engine, shard.labels.key_of
            new = {key_of(old): name for old, name in changes.items()}
            known = {key_of(as_text(label)): label for label in engine.classes.labels}
            spelled = {key: label for key, label in known.items() if key not in new}
            own = {
                known[key]: name and spelled.setdefault(key_of(name), name)
                for key, name in new.items()
                if key in known
            }
            editing.change_classes(engine, own)
            shard.rename(new)
            engine.ignore(self.ignores)
            engine.change(**self.bounds)
        for name, value in self.bounds.items():
            told.append(f"set --{name.replace('_', '-')} to {value:,}")
        for name, what in (("values", "tokens and categories"), ("features", "fields")):
            gone = sum(
                old[name] - size_of(s.engine)[name] for old, s in zip(before, shards, strict=True)
            )
            told += [f"removed {gone:,} {what}"] * (gone > 0)
        return shards, told

    def replaced(self, shard: Consumer, number: int) -> Consumer:
        assert self.replacement is not None
        old, engine = shard.engine.settings, restore_engine(self.replacement.state())
        if needs_case(engine) != shard.labels.keep_case and shard.labels.names:
            raise ValueError("the two models must agree on --keep-case")
        if number:  # it counts once
            engine.forget_counts(recent_too=True)
        # The remembered events have their ids and labels where the old model looked for them.
        names = {"label": old.label or engine.settings.label, "id": old.id or engine.settings.id}
        engine.change(**names, shards=old.shards)
        return shard.handed_to(engine)

    def checked(self, shards: list[Consumer]) -> list[str]:
        """What will be done to the classes and fields, if they are all there."""
        key_of, told = shards[0].labels.key_of, []
        weights: dict[str, float] = {}
        for shard in shards:
            for label, weight in shard.engine.classes.totals().items():
                key = key_of(as_text(label))
                weights[key] = weights.get(key, 0.0) + weight
        olds = [key_of(name) for name in (*self.renames, *self.drops)]
        for name, key in zip((*self.renames, *self.drops), olds, strict=True):
            if key not in weights:
                raise ValueError(
                    f"there is no class {name!r}; the classes are {sorted(weights)!r:.300}"
                )
            if olds.count(key) > 1:
                raise ValueError(f"the class {name!r} is named twice")
        staying = weights.keys() - olds
        for old, new in self.renames.items():
            verb = f"merged {old!r} into" if key_of(new) in staying else f"renamed {old!r} to"
            told.append(f"{verb} {new!r}, with {weights[key_of(old)]:,.10g} events")
            staying.add(key_of(new))
        told += [f"dropped {old!r}, with {weights[key_of(old)]:,.10g} events" for old in self.drops]
        fields = {
            f"{fold(str(f.name), False)}." for shard in shards for f in shard.engine.schema.fields
        }
        for name in self.ignores:
            is_known = any(one.startswith(f"{fold(name, False)}.") for one in fields)
            told.append(f"stopped using {name!r}" + ", which it had not learned" * (not is_known))
        return told


def about(shards: list[Consumer]) -> str:
    events = sum(sum(shard.engine.classes.totals().values()) for shard in shards)
    return f"the {shards[0].engine.settings.model} model of {events:,.10g} events"
