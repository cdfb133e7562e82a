"""From a text file or a workbook to its cells, column by column."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import chardet
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from dsl.errors import TableError
from mdl.reading.columns import MISSING
from mdl.reading.layout import HEAD, Layout, Record, lay_out
from mdl.reading.numbers import decimal_mark

DELIMITERS = "\t;,|"  # of equals the first wins: a comma may be a decimal mark
# A few letters do not tell one code page from another, so only the Western one is offered unasked.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # how xlsx and ods files, and xls files, begin


@dataclass(frozen=True)
class Sheet:
    """A file's table before its columns are typed."""

    layout: Layout
    mark: str | None  # the decimal mark, if it is known
    # The cells of the named columns as text. Those of the second argument may come as numbers instead.
    cells: Callable[[Collection[str], Collection[str]], dict[str, pd.Series]]


def open_sheet(path: Path, encoding: str | None, decimal: str | None) -> Sheet:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise TableError(f"{error.strerror}. Give the path of a CSV, TSV or xlsx file.") from None
    if data.startswith(WORKBOOKS):
        return _workbook(data, decimal)
    return _delimited(_lines(data, encoding), decimal)


def _lines(data: bytes, encoding: str | None) -> list[str]:
    if not encoding:
        # Colour codes pasted from a terminal would make a short file look binary.
        plain = data.replace(b"\x1b", b" ")
        options: dict[str, Any] = {"include_encodings": ENCODINGS, "prefer_superset": True}
        encoding = chardet.detect(plain, max_bytes=len(data) + 1, **options)["encoding"]
    if encoding is None:
        raise TableError("This is neither text nor a workbook. Save the table as CSV, TSV or xlsx.")
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).readlines()
    except LookupError:
        raise TableError(f"{encoding!r} is not an encoding. Give one such as 'utf-8' or 'cp1250'.") from None
    except UnicodeError:
        raise TableError(f"The text is not {encoding}. Save it as UTF-8, or name its encoding.") from None


def _delimited(lines: list[str], decimal: str | None) -> Sheet:
    if lines and (hint := re.fullmatch(r'"?sep=([^"\n])"?\n', lines[0])):  # a first line meant for Excel
        delimiter, lines[0] = hint[1], "\n"
    else:
        delimiter = max(DELIMITERS, key=lambda delimiter: _agreement(lines, delimiter))
    ends: dict[int, int] = {}
    layout = lay_out(_records(lines, delimiter, ends))
    for line, end in ends.items():
        lines[line - 1] = "".join(lines[line - 1 : end])
    body = "".join([lines[line - 1] for line in layout.lines]).encode()
    mark = decimal or decimal_mark(set(chain.from_iterable(layout.head)), delimiter)

    def parse(names: Collection[str], **options: object) -> dict[str, pd.Series]:
        if not names:
            return {}
        frame = pd.read_csv(
            io.BytesIO(body),
            sep=delimiter,
            header=None,
            usecols=[layout.columns[name] for name in names],
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            low_memory=False,
            **options,
        )
        return {name: frame[layout.columns[name]] for name in names}

    def cells(names: Collection[str], may_be_numbers: Collection[str]) -> dict[str, pd.Series]:
        # Columns of plain numbers are most of a large table, and pandas reads them without making strings.
        tried = set(may_be_numbers if mark and mark != delimiter else ())
        read = parse(
            names,
            decimal=mark if tried else ".",
            na_values={layout.columns[name]: list(MISSING) for name in tried},
            dtype={layout.columns[name]: object for name in names if name not in tried},
        )
        texts = [name for name in tried if read[name].dtype.kind not in "if"]
        return read | parse(texts, dtype=object, na_filter=False)

    return Sheet(layout, mark, cells)


def _records(lines: list[str], delimiter: str, ends: dict[int, int]) -> Iterator[Record]:
    """The rows of the text. `ends` receives the last line of each row that takes several."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line or (line == len(lines) and '"' in lines[-1]):
                # A quote left open swallows the rows after it, and only a strict reader objects.
                ends[line] = reader.line_num
                text = (
                    re.sub(rf'" +(?=$|[{re.escape(delimiter)}])', '"', part)
                    for part in lines[line - 1 : ends[line]]
                )
                next(csv.reader(text, reader.dialect, strict=True))
            yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise TableError(
            f"Line {line} opens a quote that is not closed, or has a cell of over "
            f'{csv.field_size_limit():,} characters. Close the quote; inside quotes, write " as "".'
        ) from None


def _agreement(lines: list[str], delimiter: str) -> tuple[float, float]:
    """The share of the first rows that this delimiter cuts up, and the share that it cuts alike."""
    reader = csv.reader(islice(filter(str.strip, lines), HEAD), delimiter=delimiter, skipinitialspace=True)
    widths: Counter[int] = Counter()
    with suppress(csv.Error):  # reading the rows reports it, with its line
        widths.update(map(len, reader))
    rows = widths.total() or 1
    del widths[1]
    return widths.total() / rows, max(widths.values(), default=0) / rows


def _workbook(data: bytes, decimal: str | None) -> Sheet:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError as error:
        raise TableError(f"The workbook cannot be opened ({error}). Save it again as xlsx or CSV.") from None
    # A cover or a sheet of notes is one column wide.
    tables = [rows for rows in sheets.values() if any(len(row) - row.count("") > 1 for row in rows)]
    values = next(filter(None, chain(tables, sheets.values())), [])
    typed = {cell.strip() for row in values[:HEAD] for cell in row if isinstance(cell, str)}
    mark = decimal or decimal_mark(typed, "\t")
    rows = [[_text(cell, mark or ".") for cell in row] for row in values]
    layout = lay_out(enumerate(rows, 1))
    frame = pd.DataFrame([rows[line - 1] for line in layout.lines], dtype=object)
    return Sheet(layout, mark, lambda names, _: {name: frame[layout.columns[name]] for name in names})


def _text(cell: object, mark: str) -> str:
    """A workbook's cell as a text file would hold it."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", mark)
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)
