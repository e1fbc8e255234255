"""`onlinenb`, which sends itself a signal at one step of a transaction: dying.py SIGNAL KIND STEP.

KIND is `answers` or `snapshot`. It strikes in the second such transaction that follows real work.
"""

import os
import signal
import sys

from kafka import KafkaProducer

from onlinenb.cli import main
from onlinenb.kafka import shard, state
from onlinenb.kafka.worker import Worker

name, kind, step = (sys.argv.pop(1) for _ in range(3))
now = {"kind": "answers", "worked": False, "seen": 0}
shard.SHARE_SECONDS = 0.3


def reach(reached):
    if now["worked"] and (now["kind"], reached) == (kind, step):
        now["seen"] += 1
        if now["seen"] == 2:
            os.kill(os.getpid(), getattr(signal, name))
            signal.pause() if name == "SIGKILL" else None


def around(owner, method, before, after):
    call = getattr(owner, method)

    def wrapped(*arguments):
        before(*arguments)
        result = call(*arguments)
        after(*arguments)
        return result

    setattr(owner, method, wrapped)


def wrote(topic, writer, number, name, index, chunk):
    if state.is_model(name) and chunk:
        writer.flush()
        reach("half written")


around(
    Worker,
    "snapshot_some",
    lambda *_: now.update(kind="snapshot"),
    lambda *_: now.update(kind="answers"),
)
around(
    Worker,
    "send",
    lambda _, o: now.update(worked=now["worked"] or bool(o.predictions)),
    lambda _, o: o.predictions and reach("learned"),
)
around(state.StateTopic, "write", lambda *_: None, wrote)
around(
    KafkaProducer,
    "send_offsets_to_transaction",
    lambda *_: reach("written"),
    lambda *_: reach("offsets sent"),
)
around(KafkaProducer, "commit_transaction", lambda *_: None, lambda *_: reach("committed"))
main()
