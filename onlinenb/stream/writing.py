"""A batch's predictions as JSON Lines, with no dict for each."""

from typing import Any

import cython
import msgspec
from cython import Py_ssize_t as Int
from cython import p_char
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.libc.string import memchr, memcpy

from onlinenb.core.event import Event
from onlinenb.stream.answering import Answerer

ENCODER = msgspec.json.Encoder()


class Lines:
    """Only the id and the probabilities of a usual line are new. msgspec writes all those `values`
    in one call, and they are set between the `joints`, which are written once for each class."""

    def __init__(self) -> None:
        self.values: list[Any] = []
        self.joints: list[Any] = []  # bytes, and None where the next value goes
        self.names: Any = None  # the classes that the rest are for
        self.keys: list[bytes] = []
        self.choices: dict[Any, bytes] = {}
        self.endings: dict[Any, bytes] = {}  # by label

    def add(self, answerer: Answerer, id: Any, label: Int, event: Event, is_fresh: bool) -> None:
        answer, predictor = answerer.answer, answerer.predictor
        if predictor.names is not self.names:
            self.follow(predictor.names)
        is_usual: cython.bint = is_fresh and answer.size > 0 and len(self.keys) > 0
        if not is_usual or answerer.top or answerer.echo or answerer.explained:
            self.values.append(answerer.line(id, label, event, is_fresh))
            self.joints += (None, b"\n")
            return
        names = predictor.labels.names
        choice = names[answer.choice] if answer.choice >= 0 else None
        self.put(b'{"id":', id)
        self.joints.append(self.choices.get(choice) or self.new_choice(choice))
        for k in range(len(self.keys)):
            self.put(self.keys[k], answer.proba[predictor.numbers[k]])
        name = names[label] if label >= 0 else None
        self.joints.append(self.endings.get(name) or self.new_ending(name))

    def put(self, joint: bytes, value: Any) -> None:
        self.joints.append(joint)
        self.joints.append(None)
        self.values.append(value)

    def follow(self, names: Any) -> None:
        self.names, self.keys, self.choices, self.endings = names, [], {}, {}
        if len(set(names)) == len(names):  # the classes 1 and "1" of a Python model share a name
            self.keys = [b"," + ENCODER.encode(name) + b":" for name in names]
            self.keys[:1] = [key[1:] for key in self.keys[:1]]

    def new_choice(self, name: Any) -> bytes:
        self.choices[name] = b',"prediction":' + ENCODER.encode(name) + b',"proba":{'
        return self.choices[name]

    def new_ending(self, label: Any) -> bytes:
        joint = b"}}\n" if label is None else b'},"label":' + ENCODER.encode(label) + b"}\n"
        if len(self.endings) <= len(self.keys):  # a test's labels need not be classes
            self.endings[label] = joint
        return joint

    def take(self) -> bytes:
        written: bytes = ENCODER.encode_lines(self.values)
        size: Int = len(written) - len(self.values)
        joint: bytes
        for joint in self.joints:
            size += 0 if joint is None else len(joint)
        lines: bytes = PyBytes_FromStringAndSize(cython.NULL, size)
        out, value = PyBytes_AS_STRING(lines), PyBytes_AS_STRING(written)
        end = value + len(written)
        for joint in self.joints:
            if joint is None:
                size = cython.cast(p_char, memchr(value, 10, end - value)) - value
                memcpy(out, value, size)
                value += size + 1
            else:
                size = len(joint)
                memcpy(out, PyBytes_AS_STRING(joint), size)
            out += size
        self.values, self.joints = [], []
        return lines
