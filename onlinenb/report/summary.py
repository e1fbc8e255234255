"""Tables on a terminal."""

from typing import IO, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from onlinenb.formats.csv.columns import Column
from onlinenb.report import tables
from onlinenb.report.tables import Listing, Summary
from onlinenb.report.terminal import plain


def show(file: IO[str], listings: list[Listing], remarks: list[str], lead: str = "") -> None:
    console = Console(file=file, width=None if file.isatty() else 200)
    if lead:
        console.print(Text(plain(lead), "bold"), "", sep="\n")
    for listing in filter(lambda listing: listing.rows, listings):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for j, name in enumerate(listing.header):
            table.add_column(
                name, justify="left" if j < listing.words else "right", overflow="fold"
            )
        for row in listing.cut():
            table.add_row(*[Text(plain(cell, 60)) for cell in row])
        console.print(Text(plain(listing.title), "bold"), table, "", sep="\n")
    for remark in remarks:
        console.print(Text(remark, "bold yellow"))


def show_scores(file: IO[str], summaries: list[Summary], columns: list[Column]) -> None:
    listings = [tables.features(summaries[0], columns), tables.scores(summaries)]
    show(
        file,
        listings + [tables.classes(s) for s in summaries],
        tables.verdicts(summaries),
        tables.rare_class(summaries[0]["classes"]),
    )


def show_model(file: IO[str], description: dict[str, Any]) -> None:
    weights = description["classes"]
    title = (
        f"{description['model']} model: {sum(weights.values()):,.10g} events learned, "
        f"{description['values']:,} tokens and categories"
    )
    rows = [[name, f"{weight:,.10g}"] for name, weight in weights.items()]
    listings = [
        Listing(title, ["class", "weight"], rows),
        tables.features(description, []),
    ]
    remarks = [] if weights else [f"This {description['model']} model has learned nothing yet."]
    show(file, [*listings, tables.telling(description, 10)], remarks)
