"""What every model is: parameters, and one engine that is made from them at first use."""

import functools
import importlib
import inspect
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec
import numpy as np
from river.base import Base

from onlinenb.core.classes import checked_label
from onlinenb.core.editing import change_classes
from onlinenb.core.engine import Engine
from onlinenb.core.engines import new_engine, restore_engine
from onlinenb.core.merging import merge
from onlinenb.core.online import Online
from onlinenb.core.settings import Settings
from onlinenb.core.spelling import storable
from onlinenb.storage.files import StrPath, dump_engine, load_engine, parse_engine, save_engine

_STARTING = threading.RLock()


class Stateful(Online, Base):
    _name: ClassVar[str]
    _outdated: Engine | None = None  # the engine from before a parameter was changed

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        return {parameter.name: parameter.default for parameter in parameters}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change parameters. What has been learned is kept, and scored by the new ones.

        New `kinds` need a new `fit`.
        """
        for name in params.keys() - self._defaults().keys():
            raise ValueError(f"{self} has no parameter {name!r}: {list(self._defaults())}")
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if self._engine is not None and name in self._defaults():
            self._outdated, self._engine = self._engine, None

    def __repr__(self) -> str:
        changed = [
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(self._defaults()[name])
        ]
        return f"{self}({', '.join(changed)})"

    def _options(self) -> dict[str, Any]:
        """The parameters, under the names that `Settings` has for them."""
        return self.get_params()

    def _settings(self, **others: Any) -> Settings:
        options = {name: _plain(value) for name, value in self._options().items()}
        try:
            return msgspec.convert({**others, **options, "model": self._name}, Settings)
        except msgspec.ValidationError as error:
            raise ValueError(f"{self}: {str(error).replace('$.', '')}") from None

    def _start(self) -> Engine:
        with _STARTING:
            if self._engine is None and self._outdated is not None:
                with self._outdated:
                    state = self._outdated.state()
                    settings = self._settings(**msgspec.structs.asdict(state.settings))
                    if state.fields and (settings.kinds or {}) != (state.settings.kinds or {}):
                        raise ValueError("kinds cannot change once a model has learned; call fit")
                    self._adopt(restore_engine(state, settings))
            elif self._engine is None:
                self._adopt(new_engine(self._settings()))
            engine: Engine = self._engine
            return engine

    def _adopt(self, engine: Engine) -> None:
        self._engine = engine
        vars(self).pop("_outdated", None)

    def _started(self) -> Engine:
        return self._engine or self._start()

    def _has_learned(self) -> bool:
        engine = self._engine or self._outdated
        return engine is not None and not engine.empty

    def merge(self, other: Stateful) -> Self:
        """Add what another model of the same kind has learned, and return this one.

        >>> from onlinenb import MultinomialNB
        >>> ours, theirs = MultinomialNB(), MultinomialNB()
        >>> ours.learn_one("see you at lunch", "ham")
        >>> theirs.learn_one("win a prize", "spam")
        >>> ours.merge(theirs).predict_one("a prize")
        'spam'
        """
        if not isinstance(other, Stateful):
            raise TypeError(f"can only merge another onlinenb model; got {other!r:.60}")
        ours, theirs = self._started(), other._started()
        if theirs is ours:
            theirs = parse_engine(dump_engine(ours), "a copy")
        first, second = sorted([ours, theirs], key=id)  # one order, so no deadlock
        with first, second:
            merge(ours, theirs)
        return self

    def rename_classes(self, names: Mapping[Any, Any]) -> Self:
        """Give classes new labels, and return this model. Those with one label become one class."""
        with (engine := self._started()):
            change_classes(engine, {old: checked_label(new) for old, new in names.items()})
        return self

    def drop_classes(self, classes: Iterable[Any]) -> Self:
        """Forget these classes and all that was learned of them, and return this model."""
        with (engine := self._started()):
            change_classes(
                engine, dict.fromkeys([classes] if isinstance(classes, str) else classes)
            )
        return self

    def save(self, path: StrPath) -> None:
        """Write the model to a file, which `onlinenb.load` and every command can read."""
        save_engine(self._started(), path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a model of this class from a file."""
        model = load(path)
        if not isinstance(model, cls):
            raise ValueError(f"{path} holds a {model}, not a {cls.__name__}")
        return model

    def clone(
        self, new_params: dict[str, Any] | None = None, include_attributes: bool = False
    ) -> Self:
        """A new model with the same parameters and, if asked, what this one has learned."""
        clone = super().clone(new_params)
        if include_attributes:
            clone._outdated = parse_engine(dump_engine(self._started()), "a copy")
        return clone

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_outdated"}
        return {**state, "_engine": dump_engine(self._started()) if self._has_learned() else None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(self._defaults() | state)
        if data := vars(self).pop("_engine"):
            self._engine = parse_engine(data, "the pickle")
            stored = self._parameters_of(self._engine.settings)
            vars(self).update({name: stored[name] for name in stored.keys() - state.keys()})

    @classmethod
    def _parameters_of(cls, settings: Settings) -> dict[str, Any]:
        known = msgspec.structs.asdict(settings)
        return {name: known[name] for name in cls._defaults() if name in known}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {storable(name, "a feature's name"): kind for name, kind in value.items()}
    return value


def model_of(engine: Engine) -> Any:
    """The public model around an engine."""
    cls = getattr(importlib.import_module("onlinenb"), f"{engine.settings.model.capitalize()}NB")
    model = cls(**cls._parameters_of(engine.settings))
    model._adopt(engine)
    return model


def load(path: StrPath) -> Any:
    """Read a model that `save` or a command wrote. A damaged file raises a ValueError."""
    if Path(path).is_dir():
        raise IsADirectoryError(
            f"{path} is a folder; export a state folder with `onlinenb merge {path} --output MODEL`"
        )
    return model_of(load_engine(path))
