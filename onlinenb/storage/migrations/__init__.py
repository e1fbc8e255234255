"""Older formats, brought up to date one version at a time. What comes out is then decoded and
checked as any other content is."""

import msgspec

from onlinenb.storage.migrations import from_1

STEPS = [from_1.upgrade]


def upgraded(body: bytes, version: int) -> bytes:
    for step in STEPS[version - 1 :]:
        body = msgspec.msgpack.encode(step(msgspec.msgpack.decode(body), len(body)))
    return body
