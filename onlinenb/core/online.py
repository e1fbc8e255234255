"""The one-event methods. They are compiled because a Python call would double their cost."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.libc.math import INFINITY
from cython.cimports.onlinenb.core.engine import Engine
from cython.cimports.onlinenb.core.event import Event
from cython.cimports.onlinenb.core.explain import explain

from onlinenb.core.limits import MAX_WEIGHT

HEAVIEST = cython.declare(cython.double, MAX_WEIGHT)


@cython.cfunc
def checked_weight(w: Any) -> float:
    try:
        weight: float = w
    except (TypeError, OverflowError):  # fmt: skip
        raise TypeError(f"the weight w must be a number; got {w!r:.60}") from None
    if not 0 <= weight <= HEAVIEST:
        raise ValueError(f"the weight w must be from 0 to {MAX_WEIGHT:.0e}; got {w!r}")
    return weight


@cython.cclass
class Online:
    _engine = cython.declare(Engine, visibility="public")

    def _start(self) -> Engine:
        """The engine, made from the parameters if there is none yet."""
        raise NotImplementedError

    @cython.cfunc
    def _held(self) -> Engine:
        engine: Engine = self._engine if self._engine is not None else self._start()
        engine.acquire()
        return engine

    def learn_one(self, x: Any, y: Any, w: Any = 1.0) -> None:
        """Learn that the event `x` has the label `y`, counting it `w` times.

        A bad value raises a ValueError or TypeError that names it, and nothing is learned.
        """
        weight = checked_weight(w)
        engine = self._held()
        try:
            event = engine.reader.read(x, True)
            if weight > 0:
                engine.learn(event, engine.class_of(y), weight)
            else:
                engine.classes.find(y)
        finally:
            engine.busy = False

    def predict_proba_one(self, x: Any) -> dict[Any, float]:
        """Each class's probability, or {} while nothing is learned."""
        engine = self._held()
        try:
            event = engine.reader.read(x, False)
            if engine.empty:
                return {}
            engine.ask(event, False)
            engine.normalise(engine.scores, engine.proba)
            shown = engine.classes.shown
            return {shown[k]: engine.proba[k] for k in range(len(shown))}
        finally:
            engine.busy = False

    def predict_one(self, x: Any) -> Any:
        """The likeliest class, or None while nothing is learned."""
        engine = self._held()
        try:
            event = engine.reader.read(x, False)
            if engine.empty:
                return None
            engine.ask(event, False)
            return engine.classes.shown[engine.best(engine.scores)]
        finally:
            engine.busy = False

    def explain_one(self, x: Any) -> dict[Any, dict[Any, float]]:
        """A score per class for "prior" and for each feature, token or pair of features.

        The softmax of their sums is `predict_proba_one(x)`.
        """
        engine = self._held()
        try:
            event = engine.reader.read(x, False)
            if not engine.empty:
                engine.ask(event, False)
            return explain(engine, event)
        finally:
            engine.busy = False

    def unlearn_one(self, x: Any, y: Any, w: Any = 1.0) -> None:
        """Take back `learn_one(x, y, w)`.

        Refused where a count would go negative, and on a model with a `half_life`. AdaptiveNB takes
        back its counts exactly, and its learned weights nearly.
        """
        weight = checked_weight(w)
        engine = self._held()
        try:
            if engine.settings.half_life is not None:
                raise ValueError("a model with a half_life cannot unlearn: the event's age is lost")
            event = engine.reader.read(x, True)
            c = engine.classes.find(y)
            if weight > 0:
                check_learned(engine, event, c, y, weight)
                engine.unlearn(event, c, weight, INFINITY)
        finally:
            engine.busy = False


@cython.cfunc
def check_learned(engine: Engine, event: Event, c: Int, y: Any, weight: float) -> None:
    culprit = ""
    if c >= 0 and engine.classes.weights.data[c] >= weight * (1 - 1e-9):
        i = engine.lacks(event, c, weight)
        if i < 0:
            return
        culprit = f" for feature {engine.schema.field_of(event, event.entries + i).name!r}"
    raise ValueError(
        f"cannot unlearn what was not learned as {y!r}: a count would go negative{culprit}"
    )
