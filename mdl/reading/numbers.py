"""Numbers as people write them: 1234.5, 1234,5, 1,234.5, 1 234,5, 12%, $5, (5)."""

import re
from collections.abc import Iterable

MARKS = ".,"
_GAPS = " \u00a0\u2009\u202f'’"  # may stand between thousands, whatever the decimal mark
_UNIT = r"(?:\s?[$€£¥%]\s?)?"


def _pattern(mark: str, separator: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}(?:[{separator}{_GAPS}][0-9]{{3}})+"
    digits = rf"(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    size = rf"{_UNIT}(?P<size>(?:{digits})(?:e[-+]?[0-9]+)?|inf(?:inity)?){_UNIT}"
    # Accountants write -5 as (5) or 5-.
    sign = r"(?:(?P<bracket>\()|(?P<minus>[-−])|\+)?"
    return re.compile(rf"{_UNIT}{sign}{size}(?(bracket)\)|(?(minus)|(?P<after>-)?))", re.IGNORECASE)


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_PLAIN = {
    mark: str.maketrans({mark: ".", other: None, **dict.fromkeys(_GAPS)})
    for mark, other in zip(MARKS, reversed(MARKS), strict=True)
}


def number(cell: str, mark: str) -> float | None:
    """The value of a cell whose decimal mark is `mark`, or None if it is not a number written that way."""
    if not (match := _PATTERNS[mark].fullmatch(cell)):
        return None
    value = float(match["size"].translate(_PLAIN[mark]))
    return -value if match["minus"] or match["bracket"] or match["after"] else value


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _PATTERNS.values())


def unit(cell: str) -> str:
    """The currency or percent sign of a number, if it has one."""
    return "".join(sign for sign in "$€£¥%" if sign in cell)


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The decimal mark of a table with these cells; None if cells like 1.234 could mean either thing."""
    proven: set[str] = set()
    doubtful: set[str] = set()
    for cell in cells:
        if "." in cell or "," in cell:
            values = {mark: value for mark in MARKS if (value := number(cell, mark)) is not None}
            if len(values) == 1:
                proven.update(values)
            elif values:
                doubtful.add("." if "." in cell else ",")
    if len(proven) == 1:
        return proven.pop()
    # Spreadsheets write semicolons where the comma is the decimal mark.
    usual = "," if delimiter == ";" else "."
    return usual if doubtful <= {usual} or (delimiter == "," and not proven) else None
