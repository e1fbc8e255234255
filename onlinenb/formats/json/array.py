"""A JSON array of events as a source, one item at a time, through ijson."""

from collections.abc import Iterator

import ijson
import msgspec

from onlinenb.formats.batch import MAX_RECORD, Batch, InputError


def json_array(chunks: Iterator[bytes], name: str) -> Iterator[Batch]:
    items = ijson.sendable_list()
    parser = ijson.items_coro(items, "item")
    encode = msgspec.json.Encoder(decimal_format="number").encode
    number, unfinished = 1, 0
    for chunk in chunks:
        unfinished += len(chunk)
        try:
            chunk = chunk.removeprefix(b"\xef\xbb\xbf") if number == 1 else chunk
            parser.send(chunk) if chunk else parser.close()
            records = [encode(item) for item in items]
        except (ijson.JSONError, ValueError, ArithmeticError, RecursionError) as error:
            cause = " ".join(str(error).split()[:40])  # with the text around it
            raise InputError(f"{name}: item {number + len(items)} is not JSON: {cause}") from None
        if records:
            yield Batch(records, range(number, number + len(records)), "item")
            number, unfinished = number + len(records), 0
            items.clear()
        if unfinished > MAX_RECORD:
            raise InputError(f"{name}: item {number} has more than {MAX_RECORD:,} bytes")
