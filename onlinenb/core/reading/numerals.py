"""Numbers as people and spreadsheets write them."""

import re

from onlinenb.core.limits import MAX_NUMBER
from onlinenb.core.spelling import normalised

OTHER_MARK = {".": ",", ",": "."}
_MONEY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽]|元)"


def _pattern(mark: str) -> re.Pattern[str]:
    group = f"[{OTHER_MARK[mark]} '’]"
    whole = rf"[1-9][0-9]{{0,2}}(?:(?:{group}[0-9]{{3}})+|(?:,[0-9]{{2}})+{group}[0-9]{{3}})|[0-9]*"
    return re.compile(
        rf"(?P<before>(?:[-+(] ?)?(?:{_MONEY} ?)?[-+(]?) ?(?=[{mark}]?[0-9])(?P<whole>{whole})"
        rf"(?P<fraction>[{mark}][0-9]*)?(?P<exponent>[eE][-+]?[0-9]{{1,3}})?"
        rf" ?(?P<percent>%?)(?:{_MONEY})?(?P<after>[-)]| ?(?i:[dc]r)\.?|)"
    )


_PATTERNS = {mark: _pattern(mark) for mark in OTHER_MARK}
_UNIT = re.compile(r"[-+−]?[0-9][0-9.,]* ?([^\W\d]{1,8}|°[CF]?|[^\W\d]{1,3}/[^\W\d]{1,3}[23]?)")
_UNITS = re.compile(
    r"[mk]?g|lbs?|oz|[mck]?m|in|ft|mi|m[lL]|[nµm]?s|sec|min|h|hrs?|days|°[CF]?|km/h|m/s|mph|[kKMGT]B"
    r"|[kMG]?Hz|m[VA]|kWh?|[hk]?Pa|bar|psi|dBm?|rpm|px|USD|EUR|GBP"
)


def parse_number(cell: str, mark: str, unit: str = "") -> float | None:
    """With this decimal mark, and perhaps thousands separators, money, a percent sign or a unit.

    A debit, marked DR, is negative.
    """
    if len(cell) > 120:
        return None
    text = normalised(cell.removesuffix(unit)).replace("−", "-").strip()
    found = _PATTERNS[mark].fullmatch(text.removeprefix("'"))
    if not found or ("(" in found["before"]) != (found["after"] == ")"):
        return None
    digits = re.sub("[^0-9]", "", found["whole"])
    sign = -1 if "-" in found["before"] or found["after"].strip()[:1] in ("-", ")", "D", "d") else 1
    number: float
    if found["fraction"] or found["exponent"]:
        number = float(f"{digits}.{(found['fraction'] or '')[1:]}{found['exponent'] or ''}")
    else:
        number = int(digits)
    if found["percent"]:
        number /= 100
    return sign * number if number <= MAX_NUMBER else None


def unit_in(text: str) -> str:
    """Of one value on its own, where only a well-known unit is safe: 12B may be a seat."""
    found = _UNIT.fullmatch(text)
    return found[1] if found and _UNITS.fullmatch(found[1]) else ""


def reads_two_ways(cell: str, unit: str) -> bool:
    point, comma = parse_number(cell, ".", unit), parse_number(cell, ",", unit)
    return None not in (point, comma) and point != comma


def unit_of(cells: list[str]) -> str:
    """The unit, such as kg, that follows the number in nearly every cell."""
    for cell in cells[:3]:
        found = _UNIT.fullmatch(cell)
        if (
            found
            and found[1].lower() not in ("dr", "cr")
            and sum(other.endswith(found[1]) for other in cells) >= 0.9 * len(cells)
        ):
            return found[1]
    return ""
