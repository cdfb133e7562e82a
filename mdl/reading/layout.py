"""Where the table lies in a file: under any title, between blank rows, with a name to each column."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from statistics import median_high

from dsl.errors import TableError
from mdl.reading.numbers import is_number

Record = tuple[int, list[str]]  # the line on which a row starts, and its cells

HEAD = 200  # rows that are looked at to find the delimiter, the header and the decimal mark


@dataclass(frozen=True)
class Layout:
    columns: dict[str, int]  # the position of each named column
    lines: list[int]  # the line on which each row of data starts
    head: list[list[str]]  # the first rows of data


def clean(cell: str) -> str:
    """A cell without the differences that cannot be seen."""
    return unicodedata.normalize("NFC", cell.replace("\ufeff", "").replace("\u200b", "").strip())


def lay_out(records: Iterable[Record]) -> Layout:
    """Find the header, and check that every row under it fits."""
    rows = (record for record in records if any(map(str.strip, record[1])))
    top = list(islice(rows, HEAD))
    if not top:
        raise TableError("The file is empty. It needs a row of column names and then a row for each example.")
    start = _header_index(top)
    (header_line, header), body = top[start], top[start + 1 :]
    if not body:
        raise TableError(f"There are no rows of data under the column names on line {header_line}. Add some.")
    head = [list(map(str.strip, cells)) for _, cells in body]
    names = [" ".join(clean(cell).splitlines()) for cell in header]
    _check_names(names, head, header_line)

    columns = {name: position for position, name in enumerate(names) if name}
    width = max(columns.values()) + 1
    # pandas and R save their row labels under an empty name. They are no feature: in a sorted table
    # they would give the class away.
    row_labels = not names[0] and len({cells[0] for cells in head}) == len(head)
    unnamed = [position for position in range(row_labels, width) if not names[position]]
    lines = []
    for line, cells in chain(body, rows):
        if len(cells) != width and (len(cells) < width or any(map(str.strip, cells[width:]))):
            raise _ragged(line, cells, header_line, width)
        for position in unnamed:
            if cells[position].strip():
                raise TableError(
                    f"Column {position + 1} has a value on line {line} but no name on line {header_line}. "
                    "Name the column, or delete it."
                )
        if cells == header and not all(map(is_number, columns)):
            raise TableError(f"Line {line} repeats the column names of line {header_line}. Delete it.")
        lines.append(line)
    return Layout(columns, lines, head)


def _header_index(top: Sequence[Record]) -> int:
    """The first row that is not a title or a note: those are much narrower than the table, or set apart."""
    filled = [[position for position, cell in enumerate(cells) if cell.strip()] for _, cells in top]
    body = filled[len(filled) // 2 :]
    left = median_high(positions[0] for positions in body)
    right = median_high(positions[-1] for positions in body)
    for index, positions in enumerate(filled[:-1]):
        (line, cells), (next_line, below) = top[index], top[index + 1]
        set_apart = next_line > line + 1
        narrow = positions[-1] < right and (2 * len(positions) <= right - left + 1 or set_apart)
        comment = cells[0].startswith("#") and len(cells) != len(below)
        if not (narrow or comment):
            return index
    return 0


def _check_names(names: list[str], head: list[list[str]], line: int) -> None:
    named = [(position, name) for position, name in enumerate(names) if name]
    numbers = [name for _, name in named if is_number(name)]
    values = [
        name
        for position, name in named
        if not is_number(name)
        and any(cells[position : position + 1] == [name] and cells != names for cells in head)
    ]
    if values:
        is_data = 2 * (len(numbers) + len(values)) > len(named)
    else:  # pandas names an array's columns 0, 1, 2, ...
        is_data = len(numbers) == len(named) and numbers != [str(n) for n in range(len(named))]
    if is_data:
        raise TableError(
            f"Line {line} looks like data ({_sample(names)}), not column names. "
            "Add a row above it that names each column."
        )
    for name, count in Counter(name for _, name in named).items():
        if count > 1:
            first, second, *_ = (position + 1 for position, other in named if other == name)
            raise TableError(
                f"Columns {first} and {second} are both named {name!r} on line {line}. Rename one."
            )


def _ragged(line: int, cells: list[str], header_line: int, width: int) -> TableError:
    fix = (
        "Give it a cell for each column (empty where the value is missing), or delete it if it is not data."
        if len(cells) < width
        else "Name every column, and put quotes round any value that contains the delimiter."
    )
    return TableError(
        f"Line {line} has {len(cells)} cell{'s' * (len(cells) != 1)} ({_sample(cells)}), "
        f"but line {header_line} names {width} column{'s' * (width != 1)}. {fix}"
    )


def _sample(cells: list[str]) -> str:
    return ", ".join(repr(cell[:30]) for cell in cells[:3]) + ", ..." * (len(cells) > 3)
