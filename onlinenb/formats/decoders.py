"""Which decoder reads a dialect."""

from onlinenb.core.settings import Settings
from onlinenb.formats.decoder import Decoder, Dialect
from onlinenb.formats.json.decoder import JsonDecoder


def decoder_for(dialect: Dialect, settings: Settings) -> Decoder:
    return JsonDecoder(dialect, settings)
