"""The consumer loop, with late labels, running metrics and checkpoints.

>>> from onlinenb import MixedNB
>>> events = [{"id": 1, "sky": "dark"}, {"id": 1, "label": "rain"}, {"id": 2, "sky": "dark"}]
>>> consume(batches(events), Consumer(MixedNB()), lambda outcome: print(outcome.predictions))
[{'id': 1, 'prediction': None, 'proba': {}}]
[]
[{'id': 2, 'prediction': 'rain', 'proba': {'rain': 1.0}}]
"""

from onlinenb.formats.batch import Batch, batches
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.loop import consume
from onlinenb.stream.outcome import Options, Outcome

__all__ = ["Batch", "Consumer", "Options", "Outcome", "batches", "consume"]
