"""`onlinenb publish`."""

import sys
from typing import Any

import click

from onlinenb.cli import options
from onlinenb.cli.reading import Reading
from onlinenb.report.terminal import say
from onlinenb.stream.loop import Sink
from onlinenb.stream.pacing import paced
from onlinenb.stream.publishing import Publisher, as_lines
from onlinenb.stream.sinks import Output
lazy from onlinenb.kafka.sending import sending


@click.command(short_help="Send a table as a stream of events.")
@click.argument("file", type=click.Path(allow_dash=True))
@options.TABLE
@options.KINDS
@click.option(
    "--rate", type=options.Number(1e-3), metavar="N", help="Events a second.  [default: no limit]"
)
@options.REJECTS
@options.KAFKA
@click.option("--topic", help="The topic to send to. It is created if need be.")
@click.option("--label-topic", help="Send the labels here, apart from their events.")
@click.option(
    "--partitions", type=click.IntRange(1), help="For a new topic.  [default: the broker's]"
)
def publish(**given: Any) -> None:
    """Write each row of FILE as a JSON event, to stdout or to a Kafka topic, keyed by its id.

    \b
    Examples:
      onlinenb publish tickets.csv --label team | onlinenb run
      onlinenb publish sensors.csv --rate 100 --kafka localhost:9092 --topic events
    """
    options.check_outputs([given["file"]], [given["rejects"]])
    cluster = options.cluster_of(given, ["topic"], ["partitions", "label_topic"])
    with Reading(given, compact=False) as reading:
        reading.announce_label()
        if given["rate"]:
            reading.source = paced(reading.source, given["rate"])
        sink: Sink = Output(sys.stdout.buffer, as_lines)
        if cluster:
            sink = reading.enter_context(
                sending(cluster, given["topic"], given["label_topic"], given["partitions"])
            )
        reading.consume(
            Publisher(options.dialect_of(given), reading.kinds, bool(given["label_topic"])),
            sink,
            shows_progress=bool(cluster),
        )
    counts = reading.tally.counts
    say(f"{counts['events']:,} events published, {counts['rejects']:,} rejects")
    reading.tally.check_usable()
