"""A peer on Kafka: Quix Streams with river, exactly once. Takes BROKER IN OUT COUNT."""

import sys
import tempfile
import uuid

from quixstreams import Application
from river.naive_bayes import GaussianNB

broker, source, output, count = sys.argv[1:]
model = GaussianNB()


def answer(event):
    id, label = event.pop("id"), event.pop("label")
    proba = model.predict_proba_one(event)
    model.learn_one(event, label)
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
    app.dataframe(app.topic(source)).apply(answer).to_topic(app.topic(output))
    app.run(count=int(count), collect=False)
