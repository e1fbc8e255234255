"""The peer of `onlinenb run`: river glued to stdin or, given BROKER IN OUT COUNT, to Kafka."""

import json
import sys

from river.naive_bayes import GaussianNB

model = GaussianNB()


def answer(line):
    event = json.loads(line)
    id, label = event.pop("id"), event.pop("label")
    proba = model.predict_proba_one(event)
    model.learn_one(event, label)
    return json.dumps(
        {"id": id, "prediction": max(proba, key=proba.get, default=None), "proba": proba}
    )


if len(sys.argv) == 1:
    for line in sys.stdin:
        print(answer(line))
else:
    from kafka import KafkaConsumer, KafkaProducer

    broker, source, output, count = sys.argv[1:]
    consumer = KafkaConsumer(
        source, bootstrap_servers=broker, group_id=f"{output}{count}", auto_offset_reset="earliest"
    )
    producer = KafkaProducer(bootstrap_servers=broker)
    for _, record in zip(range(int(count)), consumer, strict=False):
        producer.send(output, answer(record.value).encode(), record.key)
    producer.close()
    consumer.close()
