"""A table, as people save them, as a source."""

import difflib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

from onlinenb.core.spelling import fold
from onlinenb.formats.batch import Batch, InputError, Notice, Reject
from onlinenb.formats.csv import layout
from onlinenb.formats.csv.cells import Events
from onlinenb.formats.csv.columns import Column, check_labels, judge, settle_marks, unlabelled
from onlinenb.formats.csv.rows import Lines, Splitter, cells_of
from onlinenb.formats.files import Input

SAMPLE_ROWS, SAMPLE_SIZE = 1000, 1 << 20
BATCH_ROWS, BATCH_SIZE = 512, 5 << 17
WIDE = 40  # columns


@dataclass
class TableOptions:
    label: str | None = None
    id: str | None = None
    header: bool | None = None
    mark: str | None = None
    learned: dict[str, str] | None = None
    """When predicting: the model's features and their kinds. The label is then optional."""
    units: dict[str, str] = field(default_factory=dict)
    """When predicting: the units in which the model learned its features."""
    kinds: Callable[[Callable[[str], object]], dict[str, str]] = field(default=lambda has: {})
    """Gives "text", "categorical" or "ignore" for some columns, told how to find one by name."""
    compact: bool = False
    """Whether rows of numbers may come as `NumberRow`s, which only a model can read."""
    echo: tuple[str, ...] = ()


class TableReader:
    """It judges the layout and the columns from the first rows. Iterating gives the batches."""

    def __init__(self, source: Input, options: TableOptions) -> None:
        self.source, self.options = source, options
        if source.kind in ("Parquet", "ARFF"):
            options.header = True
        learned = options.learned
        wanted = None if learned is None else [n for n in learned if learned[n] != "ignored"]
        with source.reading():
            lines = Lines(source.text())
            start = lines.peek(200, SAMPLE_SIZE)
            if start and start[0].count("\0") > len(start[0]) // 4:
                raise UnicodeError
            self.separator = layout.find_separator([line[:SAMPLE_SIZE] for line in start], wanted)
            if source.kind:
                self.separator = ","
            elif self.separator != layout.ALONE and layout.is_spaced(start, self.separator):
                raise InputError(f"{source.name} is separated by spaces; give commas or tabs")
            self.splitter = Splitter(lines, self.separator, start)
            while source.kind == "ARFF" and lines.pass_empty():
                pass
            self.rows, self.places = self.splitter.take(SAMPLE_ROWS, SAMPLE_SIZE)
        self.notices = source.notices
        self.header, sample = self.cut_header()
        self.columns = self.name_columns(sample)
        if not self.columns:
            raise InputError(f"{source.name} cannot be read: it has no rows")
        self.sample = [row for row in sample if len(row) <= len(self.columns)]
        self.no_label: frozenset[str] = frozenset()
        self.label: str | None = None
        self.kinds: dict[str, str] = {}
        """The kinds that the options give, by the columns' own names."""
        self.echo = {
            name: self.columns.index(self.require(name, "--echo")) for name in options.echo
        }
        self.assign_roles(options.kinds(self.find))

    def cut_header(self) -> tuple[list[str], list[list[str]]]:
        """Take the header and all above it from `rows`. Gives it, and the rows of data below."""
        sample = [cells_of(row, self.separator) for row in self.rows]
        top = 0 if self.source.kind in ("Parquet", "ARFF") else layout.find_top(sample)
        top -= top > 0 and layout.spans(sample[top - 1], sample[top], sample[top + 1 :])
        if not any(sample):
            broken = next((row for row in self.rows if isinstance(row, Reject)), None)
            cause = f"{broken.place}: {broken.cause}" if broken else "it has no rows"
            raise InputError(f"{self.source.name} cannot be read: {cause}")
        for row, place in zip(self.rows[:top], self.places, strict=False):
            if isinstance(row, Reject):
                raise InputError(f"{self.source.name}: {row.place}: {row.cause}")
            if cells := cells_of(row, self.separator):
                text = f"line {place}: {cells[0]!r:.60} is above the table, and passed over"
                self.notices.append(Notice("title", text))
        header = [] if self.options.header is False else sample[top]
        first = top + bool(header)
        below = [row for row in sample[first:] if row != header and not layout.is_blank(row)]
        names_label = (self.options.label or "label").casefold() in map(str.casefold, header)
        names_label = names_label and not (self.options.label or "").isdecimal()
        if (
            self.options.header is None
            and not names_label
            and layout.looks_like_data(header, below)
        ):
            raise InputError(
                f"{self.source.name} seems to have no header: line {self.places[top]} looks like "
                "data. Give --no-header to name the columns 0, 1, 2..., or --header if it is one"
            )
        while header and below[:1] == sample[first : first + 1] and first < top + 3:
            if not (below and layout.is_subheading(header, below[0], below[1:])):
                break
            text = f"line {self.places[first]} is taken as more of the header"
            self.notices.append(Notice("title", text))
            header = [a or b for a, b in itertools.zip_longest(header, below.pop(0), fillvalue="")]
            first += 1
        row = self.rows[top]
        self.room = len(row.split(self.separator) if type(row) is str else row)
        del self.rows[:first], self.places[:first]
        return header, below

    def name_columns(self, sample: list[list[str]]) -> list[Column]:
        widths = sorted(map(len, sample)) or [0]
        usual = max(widths[len(widths) // 2], widths[len(widths) * 9 // 10] * (not self.header))
        if not self.header:
            return [Column(str(j)) for j in range(usual)]
        names = list(self.header)
        firsts = [row[0] for row in sample]
        if usual == len(names) + 1 and firsts == [str(i + 1) for i in range(len(firsts))]:
            names.insert(0, "")  # R writes no name for its row numbers
        usual = max([usual, *(width for width in widths if width <= self.room)])
        names += [""] * (usual - len(names))
        self.titles = names
        columns: list[Column] = []
        taken: set[str] = set()
        for j, name in enumerate(names):
            columns.append(Column(_unused(" ".join(name.split()) or f"column {j + 1}", taken)))
        return columns

    def find(self, name: str) -> Column | None:
        exact = [column for column in self.columns if column.name == name]
        alike = [c for c in self.columns if fold(c.name, False) == fold(name, False)]
        return next(iter(exact + alike), None)

    def require(self, name: str, option: str) -> Column:
        if column := self.find(name):
            return column
        names = {column.name.casefold(): column.name for column in self.columns}
        nearest = difflib.get_close_matches(name.casefold(), names, 1, 0.4)
        hint = f" Did you mean {names[nearest[0]]!r}?" if nearest else ""
        listed = ", ".join(repr(column.name) for column in self.columns[:100])
        raise InputError(f"{option}: there is no column {name!r}.{hint} The columns are {listed}")

    def assign_roles(self, asked: dict[str, str]) -> None:
        options, learned = self.options, self.options.learned
        kinds = {self.require(n, f"--{kind}").name: kind for n, kind in asked.items()}
        key = self.find(options.id or "id") or self.find("id")
        if options.id and learned is None:
            key = self.require(options.id, "--id")
        if learned is not None:
            label = self.find(options.label or "label") or self.find("label")
        elif options.label:
            label = self.require(options.label, "--label")
        else:
            label = self.find("label") or self.last_column(key)
        by_column = list(itertools.zip_longest(*self.sample, fillvalue=""))
        for j, column in enumerate(self.columns):
            kind = kinds.get(column.name)
            cells = list(by_column[j]) if j < len(by_column) else [""] * len(self.sample)
            if column is label:
                column.role, self.label = "label", column.name
                self.no_label = frozenset([""]) if kind else unlabelled(cells)
                if marker := next((c for c in cells if c and c.lower() in self.no_label), None):
                    text = f"the label {marker!r} is taken as no label; if it is a class, give "
                    self.notices.append(Notice("label", f"{text}--categorical {column.name!r}"))
                if kind is None and learned is None:
                    check_labels(column.name, [c for c in cells if c.lower() not in self.no_label])
            elif kind == "ignore":
                column.ignore("as asked")
            elif column is key and kind is None:
                column.role, column.reason = "id", "the rows' ids"
            elif kind is None:
                judge(column, self.titles[j] if self.header else column.name, cells)
            if column is not label and column.role != "id":
                self.name_feature(column, kind)
            column.mark = options.mark or column.mark
            if column.doubt and column.role == "string":
                text = (
                    f"column {column.name!r}: {column.doubt!r} may have its day or its month first"
                )
                self.notices.append(Notice("date", f"{text}, so its weekday is not used"))
        if learned:
            self.follow_model(learned)
        self.keep_a_feature()
        settle_marks(self.columns, self.separator)

    def last_column(self, key: Column | None) -> Column:
        """Not the ids, nor a column with no name or nothing in it."""
        used = max(map(len, self.sample), default=0)
        used = (
            min(used, len(self.header) + (self.titles[0] != self.header[0]))
            if self.header
            else used
        )
        return ([c for c in self.columns[:used] if c is not key] or self.columns)[-1]

    def name_feature(self, column: Column, kind: str | None) -> None:
        if column.name in ("id", "label"):  # which events reserve
            column.name = _unused(column.name, {other.name for other in self.columns})
        if kind:
            self.kinds[column.name] = kind

    def follow_model(self, learned: dict[str, str]) -> None:
        """Read the columns under the model's names and as its kinds, however few the rows."""
        matched = {name: self.find(name) for name in learned}
        for name, column in matched.items():
            if column and column.role not in ("label", "id"):
                column.name, unit = name, self.options.units.get(name)
                if unit and column.unit and unit != column.unit:
                    raise InputError(
                        f"column {name!r} is in {column.unit}, but the model learned it in {unit}"
                    )
                column.unit = column.unit or unit or ""
                roles = {"numeric": "number", "numbered": "blank", "ignored": "ignored"}
                column.role, column.reason = roles.get(learned[name], "string"), ""
        wanted = [name for name, kind in learned.items() if kind != "ignored"]
        absent = [name for name in wanted if not matched[name]]
        listed = ", ".join(map(repr, absent[:20]))
        if absent == wanted != []:
            raise InputError(f"{self.source.name} has none of the model's features: {listed}")
        for column in self.columns if wanted else []:
            if column.role not in ("label", "id") and column.name not in learned:
                column.ignore("not in the model")
        if absent:
            self.notices.append(Notice("column", f"no column for {listed}: taken as missing"))

    def keep_a_feature(self) -> None:
        if any(column.role in ("number", "blank", "string") for column in self.columns):
            return
        counters = [column for column in self.columns if column.reason == "row numbers"]
        for column in counters:  # the only feature is a measurement that happens to count up
            column.role, column.reason = "number", ""
        if not counters:
            reasons = "".join(f"; {c.name!r}: {c.reason}" for c in self.columns if c.reason)
            raise InputError(
                f"{self.source.name} has no column to learn from beside the label{reasons}. "
                "Columns are separated by commas, semicolons, tabs or bars"
            )

    def __iter__(self) -> Iterator[Batch]:
        unique = self.options.learned is None
        events = Events(
            self.columns,
            self.separator,
            self.header,
            self.no_label,
            unique,
            self.options.compact,
            self.echo,
        )
        yield Batch([], notices=self.notices)
        with self.source.reading():
            for rows, places, notices, scan in self.scanned(events):
                batch = events.convert(rows, places, scan)
                batch.notices += notices
                yield batch

    def scanned(self, events: Events) -> Iterator[Any]:
        """A wide table's numbers are read on a second core, while the last batch is learned."""
        if len(self.columns) < WIDE or events.scan([]) is None:
            for rows, places, notices in self.parts():
                scan = events.scan(rows)
                yield rows, places, notices, scan and scan.run()
            return
        with ThreadPoolExecutor(1) as core:
            last: Any = None
            try:
                for part in self.parts():
                    earlier, last = last, (part, core.submit(events.scan(part[0]).run))
                    if earlier:
                        yield *earlier[0], earlier[1].result()
            except Exception:  # of reading on, so the rows before it are still good
                if last:
                    yield *last[0], last[1].result()
                raise
            if last:
                yield *last[0], last[1].result()

    def parts(self) -> Iterator[Any]:
        rows, places = self.rows, self.places
        while rows:
            yield rows, places, self.splitter.notices.copy()
            self.splitter.notices.clear()
            rows, places = self.splitter.take(BATCH_ROWS, BATCH_SIZE)


def _unused(name: str, taken: set[str]) -> str:
    unique, copy = name, 1
    while unique in taken:
        copy += 1
        unique = f"{name}_{copy}"
    taken.add(unique)
    return unique
