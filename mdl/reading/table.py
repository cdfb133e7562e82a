"""A file in, a typed DataFrame out."""

import os
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from dsl.errors import TableError, suggest
from dsl.schema import KINDS
from mdl.reading.columns import Column, narrowed
from mdl.reading.files import Sheet, open_sheet
from mdl.reading.layout import clean

Levels = Mapping[str, Collection[Hashable]]


def read_table(
    path: str | os.PathLike[str],
    target: str | None = None,
    drop: Iterable[str] = (),
    types: Mapping[str, str] | None = None,
    *,
    levels: Levels | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> tuple[pd.DataFrame, pd.Series]:
    """Read a CSV, TSV or xlsx file as features X and labels y.

    `target` names the column of labels (default: the last that is not dropped), `drop` the columns to
    leave out, and `types` gives columns the type "flag", "category" or "numeric" in place of the one that
    their cells suggest. `levels` gives the known levels of categories and of the target, so that a second
    file is spelt like the first. `encoding` and `decimal` ("." or ",") settle a doubtful file.
    """
    with _opened(path, encoding, decimal) as sheet:
        dropped = {_find(sheet, name, "to drop") for name in ([drop] if isinstance(drop, str) else drop)}
        kinds = _kinds(sheet, types or {}, "to give a type")
        names = [name for name in sheet.layout.columns if name not in dropped]
        if len(names) < 2:
            raise TableError(
                f"A table needs a target and at least one other column, and this one has {names or 'none'}. "
                + ("Drop fewer columns." if dropped else "Separate columns by commas, semicolons or tabs.")
            )
        target = names[-1] if target is None else _find(sheet, target, "to be the target")
        if target in dropped:
            raise TableError(f"{target!r} is the target, so it cannot be dropped.")
        columns = _read(sheet, {name: kinds.get(name) for name in names}, levels or {}, target)
    y = columns.pop(target)
    return pd.DataFrame(columns), y


def read_features(
    path: str | os.PathLike[str],
    types: Mapping[str, str],
    levels: Levels | None = None,
    *,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read the columns that a model expects, by name, as the `types` and `levels` that it was trained on.

    Other columns, the target among them, are ignored. The index is each row's line in the file.
    """
    with _opened(path, encoding, decimal) as sheet:
        columns = _read(
            sheet, _kinds(sheet, types, "of those that the model was trained on"), levels or {}, None
        )
    X = pd.DataFrame(
        {name: columns[clean(str(name))] for name in types}, index=range(len(sheet.layout.lines))
    )
    return X.set_axis(pd.Index(sheet.layout.lines, name="line"))


@contextmanager
def _opened(path: str | os.PathLike[str], encoding: str | None, decimal: str | None) -> Iterator[Sheet]:
    """The file's sheet. Errors raised while it is in use name the file."""
    if decimal not in (None, ".", ","):
        raise TableError(f"decimal must be '.' or ',', not {decimal!r}.")
    try:
        yield open_sheet(Path(path).expanduser(), encoding, decimal)
    except TableError as error:
        raise TableError(f"{path}: {error}") from None


def _find(sheet: Sheet, name: str, purpose: str) -> str:
    if (cleaned := clean(str(name))) not in sheet.layout.columns:
        raise TableError(f"There is no column {name!r} {purpose}. {suggest(cleaned, sheet.layout.columns)}")
    return cleaned


def _kinds(sheet: Sheet, types: Mapping[str, str], purpose: str) -> dict[str, str]:
    for name, kind in types.items():
        if kind not in KINDS:
            raise TableError(f"{kind!r}, given for {name!r}, is not a type. {suggest(str(kind), KINDS)}")
    return {_find(sheet, name, purpose): kind for name, kind in types.items()}


def _read(
    sheet: Sheet,
    kinds: Mapping[str, str | None],
    levels: Levels,
    target: str | None,
) -> dict[str, pd.Series]:
    """The named columns, each of its given type, or else of the type that its cells suggest."""
    levels = {clean(str(name)): known for name, known in levels.items()}
    cells = sheet.cells(
        kinds, [name for name in kinds if name != target and kinds[name] in (None, "numeric")]
    )

    def typed(name: str) -> pd.Series:
        if cells[name].dtype != object:
            return narrowed(cells[name])
        column = Column(name, cells[name], sheet.layout.lines, sheet.mark)
        if name == target:
            return column.labels(levels.get(name))
        match kinds[name]:
            case "flag":
                return column.flag()
            case "numeric":
                return column.numeric()
            case "category":
                return column.category(levels.get(name))
        return column.infer()

    return {name: typed(name) for name in kinds}
