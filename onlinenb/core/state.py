"""What an engine stores, as structs with bounds. Decoding into them refuses a bad value.

Tables are little-endian bytes, whose size and range `Table.load` checks. A table with a column
for each class stores just as many columns as there are classes.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from onlinenb.core.limits import MAX_CLASSES, MAX_FEATURES, MAX_NUMBER
from onlinenb.core.settings import Settings

Count = Annotated[int, Meta(ge=0, le=1 << 60)]
Tally = Annotated[float, Meta(ge=0, le=1e300)]
Real = Annotated[float, Meta(ge=-1e300, le=1e300)]
Number = Annotated[float, Meta(ge=-MAX_NUMBER, le=MAX_NUMBER)]
Share = Annotated[float, Meta(ge=0, le=1)]
Gain = Annotated[float, Meta(ge=1, le=1e70)]
ClassNumber = Annotated[int, Meta(ge=0, lt=MAX_CLASSES)]
FieldNumber = Annotated[int, Meta(ge=0, lt=MAX_FEATURES)]
Role = Annotated[int, Meta(ge=0, le=2)]


PIECE_BYTES = 1 << 20


class Pieces:
    """Bytes that may be too many to hold twice, cut between rows. They are made as they are asked
    for, so those of an engine's state are good only until the engine changes."""

    __slots__ = ("make", "size")

    def __init__(self, size: int, make: Callable[[], Iterable[bytes]]) -> None:
        self.size, self.make = size, make

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.make())


class Stored(msgspec.Struct, array_like=True, gc=False):
    """Stored as a list, so a field added at the end with a default needs no migration."""


class GaussianState(Stored, tag=0):
    moments: Pieces


class CountsState(Stored, tag=1):
    counts: Pieces
    totals: bytes
    is_packed: bool = False


class BinnedState(Stored, tag=2):
    counts: CountsState
    edges: bytes
    grid: Annotated[float, Meta(ge=0, le=1e200)]


class FencedState(Stored, tag=3):
    moments: Pieces
    fence: Annotated[float, Meta(ge=1, le=1e300)]
    first: Annotated[list[tuple[Number, ClassNumber, Tally]], Meta(max_length=12)] | None
    seen: Count
    due: Count
    centre: Real
    deviation: Tally


class ScoresState(Stored, tag=4):
    scores: Pieces
    is_packed: bool = False


LikelihoodState = GaussianState | CountsState | BinnedState | FencedState | ScoresState


class VocabularyState(Stored):
    lengths: bytes
    keys: Pieces


class ChannelState(Stored):
    kind: str
    vocabulary: VocabularyState | None
    likelihoods: list[LikelihoodState]
    was_pruned: bool = False


class HabitsState(Stored):
    """How a field's strings have spelled their numbers and dates."""

    unit: str | None = None
    mark: Literal[".", ","] = "."
    order: Annotated[int, Meta(ge=0, le=2)] = 0


class FieldState(Stored):
    name: Any
    numbers: Tally
    strings: Tally
    words: Tally
    rises: Tally
    falls: Tally
    high: Number | None
    settled: bool
    channels: tuple[ChannelState | None, ChannelState | None, ChannelState | None]
    has_plain_words: bool = False
    times: Tally = 0.0
    lean: Annotated[int, Meta(ge=-1, le=1)] = 0
    run: Annotated[int, Meta(ge=0, le=1 << 20)] = 0
    habits: HabitsState | None = None


class ClassesState(Stored):
    labels: Annotated[list[Any], Meta(max_length=MAX_CLASSES)]
    declared: list[ClassNumber]
    weights: bytes
    events: Annotated[float, Meta(ge=0, le=1e18)]
    gain: Gain
    class_gains: bytes


class LaneState(Stored):
    """One evidence term's weights for one channel."""

    term: str
    field: FieldNumber
    role: Role
    relevance: Share
    weights: bytes


class AxisState(Stored):
    field: FieldNumber
    role: Role
    cuts: bytes
    evenness: Share


class PairState(Stored):
    first: Count
    second: Count
    grid: Annotated[int, Meta(ge=0, le=2)]
    fades: bool
    counts: Pieces
    weights: bytes


class PairsState(Stored):
    axes: Annotated[list[AxisState], Meta(max_length=256)]
    pairs: list[PairState]
    events: Count
    turn: Count
    next_review: Count
    interval: Count


class SampleState(Stored):
    """The events kept for rehearsal, class by class, as the columns of a few tables."""

    members: bytes = b""
    fingerprints: bytes = b""
    channels: bytes = b""
    values: bytes = b""
    rows: bytes = b""
    counts: bytes = b""
    seed: bytes = bytes(8)
    steps: Count = 0
    added: Count = 0


class MixState(Stored):
    recent: bytes
    last: ClassNumber = 0
    surprise: Annotated[float, Meta(ge=0, le=100)] = 0.0


class QuestionState(Stored):
    age: Count
    fingerprint: Annotated[bytes, Meta(min_length=8, max_length=8)]
    situation: Count
    stake: Annotated[int, Meta(ge=0, le=1024)]
    scores: bytes


class RecordState(Stored):
    situations: bytes = b""
    questions: list[QuestionState] = []
    distance: Count = 0
    inherited: Share = 0.0
    may_repeat: bool = False
    answered: Tally = 0.0


class ChangeState(Stored):
    errors: Tally = 0.0
    events: Tally = 0.0
    evidence: Tally = 0.0
    burst: Tally = 0.0
    length: Count = 0


class KeptScores(Stored):
    field: FieldNumber
    role: Role
    scores: bytes


class KeptWeights(Stored):
    lanes: list[LaneState]
    priors: list[bytes]
    pairs: PairsState
    sharpness: bytes
    scores: list[KeptScores]


class FallbackState(Stored):
    sample: SampleState
    tallies: tuple[Count, Count, Count, Count, Count]
    weights: KeptWeights | None


class AdaptiveState(Stored):
    lanes: list[LaneState]
    priors: list[bytes]
    pairs: PairsState
    sharpness: bytes
    mix: MixState
    changes: tuple[ChangeState, ChangeState]
    sample: SampleState
    record: RecordState
    credit: Annotated[float, Meta(ge=0, le=1e6)] = 0.0
    carry: tuple[Tally, Tally] = (0.0, 0.0)
    doubt: ChangeState | None = None
    fallback: FallbackState | None = None
    undone: Count = 0


class EngineState(Stored):
    settings: Settings
    classes: ClassesState
    prior: CountsState
    fields: Annotated[list[FieldState], Meta(max_length=MAX_FEATURES)]
    columns: Count | list[Any] | None
    adaptive: AdaptiveState | None = None
    next_tries: tuple[Tally, Tally] = (0.0, 0.0)  # to make way for a field, and for a class
    lineage: tuple[bytes, ...] = ()


def require(condition: object, cause: str) -> None:
    """For what no bound on one value can say: that the parts of a state fit each other."""
    if not condition:
        raise ValueError(cause)
