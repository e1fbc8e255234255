"""Which decoder reads a dialect."""

from onlinenb.core.settings import Settings
from onlinenb.formats.decoder import Decoder, Dialect
from onlinenb.formats.json.decoder import JsonDecoder


def decoder_for(dialect: Dialect, settings: Settings, compact: bool = True) -> Decoder:
    """With `compact`, features that are all numbers may come as a `NumberRow`."""
    return JsonDecoder(dialect, settings, compact)
