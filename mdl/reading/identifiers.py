"""Columns that name rows rather than describe them."""

import re

import numpy as np
import pandas as pd

_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|index|key|no|nr|number|rownames|uuid)\W*$|^id[\W_])|[a-z](?:Id|ID)$"
)


def id_like(X: pd.DataFrame) -> list[str]:
    """The columns that look like identifiers, which a program could use to memorise rows or their order."""
    return [str(name) for name, column in X.items() if _is_id(str(name), column.dropna())]


def _is_id(name: str, values: pd.Series) -> bool:
    if len(values) < 10:  # too few to tell
        return False
    if not pd.api.types.is_numeric_dtype(values):
        return bool(values.nunique() >= 0.9 * len(values))
    numbers = values.to_numpy(float)
    if not np.isfinite(numbers).all() or (numbers != numbers.round()).any():
        return False
    if _ID_NAME.search(name):
        return bool(values.nunique() >= 0.9 * len(values))
    # A counter, in any order, perhaps with a few rows deleted.
    return bool(0.9 * len(values) <= np.ptp(numbers) < 1.1 * len(values) and values.is_unique)
