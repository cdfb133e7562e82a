"""Tables as people save them: file -> rows (files) -> header and data (layout) -> typed columns (columns)."""

from mdl.reading.identifiers import id_like
from mdl.reading.table import read_features, read_table

__all__ = ["id_like", "read_features", "read_table"]
