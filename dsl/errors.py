"""The errors that users can cause. Each message names the cause and, where there is one, the fix."""

import difflib
from collections.abc import Iterable


class MDLError(ValueError):
    """Bad input of any kind. The command line prints these without a traceback."""


class GrammarError(MDLError):
    """A grammar that does not define a language, or not one for this table."""


class TableError(MDLError):
    """A table that cannot be read, or that does not match the schema."""


class ProgramError(MDLError):
    """Text or bits that are not a program of the language."""


class PrimitiveError(MDLError):
    """A primitive that is declared wrongly or misbehaves."""


def suggest(name: str, known: Iterable[str], most: int = 12) -> str:
    """A sentence that offers the nearest known name, or else lists some."""
    names = list(known)
    if close := difflib.get_close_matches(name, names, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from {', '.join(map(repr, names[:most]))}{', ...' if len(names) > most else '.'}"
