"""What a program is: its grammar, its text, its binary code and its meaning on a table."""

from dsl.bound import BoundLanguage
from dsl.errors import GrammarError, MDLError, PrimitiveError, ProgramError, TableError
from dsl.language import Language
from dsl.primitive import Primitive, binds, primitive
from dsl.program import Program
from dsl.reference.estimators import learner
from dsl.schema import Column, Schema
from dsl.table import Sample, Table
from dsl.types import Bool, Int, Label, Number, Object, Real, T

__all__ = [
    "Bool",
    "BoundLanguage",
    "Column",
    "GrammarError",
    "Int",
    "Label",
    "Language",
    "MDLError",
    "Number",
    "Object",
    "Primitive",
    "PrimitiveError",
    "Program",
    "ProgramError",
    "Real",
    "Sample",
    "Schema",
    "T",
    "Table",
    "TableError",
    "binds",
    "learner",
    "primitive",
]
