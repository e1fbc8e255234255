"""Summaries as plain tables, which the terminal and the HTML report both show."""

from typing import Any, NamedTuple

from onlinenb.formats.csv.columns import Column

BASELINES = {
    "majority": "always the commonest label",
    "previous_label": "repeating the previous label",
}
MOST = 60  # rows in a table
Summary = dict[str, Any]


class Listing(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]
    words: int = 1  # how many columns, from the left, are not numbers

    def cut(self) -> list[list[str]]:
        more = [f"and {len(self.rows) - MOST:,} more", *[""] * (len(self.header) - 1)]
        return self.rows if len(self.rows) <= MOST else [*self.rows[:MOST], more]


def features(summary: Summary, columns: list[Column]) -> Listing:
    kinds = summary["features"]
    notes = {c.name: "decimal comma" for c in columns if c.mark == "," and c.role == "number"}
    notes |= summary["ignored"]
    rows = [
        [name, kind + f" ({notes[name]})" if notes.get(name) else kind]
        for name, kind in kinds.items()
    ]
    return Listing("Features", ["feature", "read as"], rows, 2)


def scores(summaries: list[Summary]) -> Listing:
    first = summaries[0]
    header = ["", "accuracy", "macro F1", "kappa", "log loss"]
    header += ["coverage", "accuracy if answered"] * ("coverage" in first)
    rows = [
        [
            *(s["model"], f"{s['accuracy']:.2%}"),
            *(f"{s[key]:.3f}" for key in ("macro_f1", "kappa", "log_loss")),
            *(f"{s[key]:.2%}" for key in ("coverage", "answered_accuracy") if key in s),
        ]
        for s in summaries
    ]
    for key, accuracy in first["baselines"].items():
        name = f"{key.replace('_', ' ')} baseline"
        rows.append([name, f"{accuracy:.2%}", *[""] * (len(header) - 2)])
    return Listing(f"{first['rows']:,} rows scored, {first['rejected']:,} rejected", header, rows)


def classes(summary: Summary) -> Listing:
    ranked = sorted(summary["classes"].items(), key=lambda entry: -entry[1]["support"])
    rows = [
        [
            *(c, f"{s['support']:,}", f"{s['precision']:.1%}", f"{s['recall']:.1%}"),
            *("" if s[key] is None else f"{s[key]:.3f}" for key in ("auc", "average_precision")),
        ]
        for c, s in ranked
    ]
    header = ["class", "rows", "precision", "recall", "AUC", "average precision"]
    return Listing(f"Classes ({summary['model']})", header, rows)


def rare_class(classes: dict[str, Any]) -> str:
    """Where one class is nearly everything, accuracy says little, so this goes before it."""
    ranked = sorted(classes, key=lambda name: -classes[name]["support"])
    rows = sum(one["support"] for one in classes.values())
    if len(ranked) < 2 or classes[ranked[0]]["support"] < 0.9 * rows or rows < 50:
        return ""
    rare = classes[ranked[1]]
    text = f"The rare class {ranked[1]!r:.60} is {rare['support'] / rows:.1%} of the rows: "
    text += f"recall {rare['recall']:.1%}, precision {rare['precision']:.1%}"
    if rare.get("auc") is not None:
        text += f", AUC {rare['auc']:.3f}, average precision {rare['average_precision']:.3f}"
    return f"{text}. --threshold trades one for the other."


def telling(description: dict[str, Any], count: int) -> Listing:
    weights = description["classes"]
    ranked = sorted(weights, key=lambda name: -weights[name])
    count = max(1, min(count, MOST // max(len(ranked), 1)))
    rows = [
        [name * (i == 0), clue["feature"], clue["detail"], f"{clue['strength']:.2f}"]
        for name in ranked
        for i, clue in enumerate(description["telling"][name][:count])
    ]
    return Listing("Most telling features", ["class", "feature", "", "strength"], rows, 3)


def verdicts(summaries: list[Summary]) -> list[str]:
    """What the figures do not say by themselves."""
    return [
        f"The {s['model']} model does not beat the baseline of {BASELINES[key]}"
        f"{' on the rows that it answered' * bool(part)}: "
        f"{s[f'{part}accuracy']:.2%} against {accuracy:.2%}."
        for s in summaries
        for part in ["answered_" * ("coverage" in s)]
        for key, accuracy in s[f"{part}baselines"].items()
        if s[f"{part}accuracy"] <= accuracy < 1 or s[f"{part}accuracy"] < accuracy
    ]


SORTED = (
    "The rows are sorted by their label, so this score misleads. Give --shuffle for a fair one."
)
GROUPED = (
    "The labels came grouped, so this score is flattered: repeating the last label was enough. "
    "Judge the model on rows that it has not seen, with `onlinenb predict`."
)
