"""A peer on Kafka: Quix Streams with river, exactly once. Takes BROKER IN OUT COUNT.

Given a topic of labels too, it joins them to their events in a dict, which a crash would lose.
"""

import sys
import tempfile
import uuid

from quixstreams import Application
from river.naive_bayes import GaussianNB

broker, source, output, count, *labels = sys.argv[1:]
model = GaussianNB()


def answer(event):
    id, label = event.pop("id"), event.pop("label")
    proba = model.predict_proba_one(event)
    model.learn_one(event, label)
    return {"id": id, "prediction": max(proba, key=proba.get, default=None), "proba": proba}


waiting = {}


def join(record):
    id = record.pop("id")
    both = waiting.pop(id, {}) | record
    if len(both) > 1 and "label" in both:
        model.learn_one(both, both.pop("label"))
    else:
        waiting[id] = both
    if "label" not in record:
        proba = model.predict_proba_one(record)
        return {"id": id, "prediction": max(proba, key=proba.get, default=None), "proba": proba}


with tempfile.TemporaryDirectory() as state:
    app = Application(
        broker_address=broker,
        consumer_group=uuid.uuid4().hex,
        auto_offset_reset="earliest",
        processing_guarantee="exactly-once",
        commit_interval=0.5,
        state_dir=state,
        loglevel="WARNING",
    )
    answers = app.dataframe(app.topic(source)).apply(join if labels else answer)
    answers.to_topic(app.topic(output))
    for topic in labels:
        app.dataframe(app.topic(topic)).apply(join)
    app.run(count=int(count) * (1 + len(labels)), collect=False)
