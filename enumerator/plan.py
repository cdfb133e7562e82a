"""A grammar as the search sees it: sorts of program, and forms that build one sort from others.

Wherever it can, the search works on one bit for each row. For a Bool that is its truth. For a program whose
value is the prediction, it is whether the row comes out right: `if` acts on those bits as on the classes.
An operator on such bits is a *gate*, and its truth table is read off its primitive.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

import numpy as np

from dsl import BoundLanguage
from dsl.builtins import if_
from dsl.interpreter import Scope, apply, unevaluated
from dsl.measure import Measure
from dsl.program import Node, Tree
from dsl.rules import Alternative, Rule
from dsl.terminals import Terminal
from dsl.types import Type, Values

# A gate's value for each combination of its children's, the last child changing fastest.
Table = tuple[bool, ...]
IDENTITY, NEGATION, IF = (False, True), (True, False), (False, True, False, True, False, False, True, True)
MAX_ARITY = 3


class View(Enum):
    TRUTH = auto()
    RIGHT = auto()
    VALUE = auto()
    SYNTAX = auto()  # a sub-program, which runs on other inputs than the rows


@dataclass(eq=False, repr=False)
class Sort:
    """Its forms are all gates or all calls of primitives. A terminal or a sub-program has none."""

    symbol: Rule | Terminal
    view: View
    forms: list["Form"] = field(default_factory=list)

    @property
    def packed(self) -> bool:
        return self.view in (View.TRUTH, View.RIGHT)

    @property
    def gated(self) -> bool:
        return bool(self.forms) and self.forms[0].table is not None

    @property
    def children(self) -> list["Sort"]:
        return [child for form in self.forms for child in form.children]


@dataclass(eq=False, repr=False)
class Form:
    alternative: Alternative | None  # None joins a rule's calls to its gates
    length: int
    children: tuple[Sort, ...]
    table: Table | None = None

    def tree(self, children: tuple[Tree, ...]) -> Tree:
        return Node(self.alternative, children) if self.alternative else children[0]

    @cached_property
    def commutes(self) -> bool:
        """Whether its two children can change places."""
        if len(self.children) != 2 or self.children[0] is not self.children[1]:
            return False
        if self.table:
            return self.table[1] == self.table[2]
        return bool(self.alternative and self.alternative.commutes)


class Plan:
    def __init__(
        self,
        language: BoundLanguage,
        measure: Measure,
        scope: Scope,
        view: View = View.RIGHT,
        start: Rule | None = None,
    ) -> None:
        self.language, self.measure, self.scope = language, measure, scope
        self.sorts: list[Sort] = []
        self._known: dict[tuple[Rule | Terminal, View], Sort] = {}
        self._label_tables, self._abstains = self._read_label_tables()
        start = start or language.start
        if start.type:
            self.roots = [self.sort(start, view)]
        else:  # each type that start mixes has its own goal
            kinds = dict.fromkeys(alternative.type for alternative in start.alternatives)
            parts = [
                Rule(start.name, kind, [a for a in start.alternatives if a.type is kind]) for kind in kinds
            ]
            self.roots = [self.sort(part, view) for part in parts]
        # A whole number that must come out exactly is sought by value.
        self.values = {r: self.sort(r.symbol, View.VALUE) for r in self.roots if r.symbol.type is Type.INT}

    @property
    def always_answers(self) -> bool:
        """Whether every program gives one of the classes on every row."""
        answers = [sort for sort in self.sorts if sort.view is View.RIGHT and not sort.gated]
        return not self._abstains and all(
            isinstance(sort.symbol, Terminal) and sort.symbol.type is Type.LABEL for sort in answers
        )

    def sort(self, symbol: Rule | Terminal, view: View) -> Sort:
        if symbol.type is Type.BOOL and view is not View.SYNTAX:
            view = View.TRUTH
        if (symbol, view) not in self._known:
            sort = self._known[symbol, view] = Sort(symbol, view)
            self.sorts.append(sort)
            if isinstance(symbol, Rule) and view is not View.SYNTAX:
                forms = [self._form(alternative, sort) for alternative in symbol.alternatives]
                gates, calls = [f for f in forms if f.table], [f for f in forms if not f.table]
                if gates and calls:
                    self.sorts.append(Sort(symbol, view, calls))
                    gates.insert(0, Form(None, 0, (self.sorts[-1],), IDENTITY))
                sort.forms = gates or calls
        return self._known[symbol, view]

    def _form(self, alternative: Alternative, sort: Sort) -> Form:
        table = self._table(alternative, sort) if sort.packed else None
        views = [
            View.SYNTAX if lazy else sort.view if table else View.VALUE for lazy in unevaluated(alternative)
        ]
        children = tuple(map(self.sort, alternative.children, views))
        return Form(alternative, self.measure.of_alternative(alternative), children, table)

    def _table(self, alternative: Alternative, sort: Sort) -> Table | None:
        kinds = [child.type for child in alternative.children]
        if alternative.primitive is None:
            return IDENTITY if kinds else None
        if alternative.primitive is if_:
            return IF
        if sort.view is View.RIGHT:
            return self._label_tables.get(alternative)
        if not self._may_be_gate(alternative, {Type.BOOL}):
            return None
        table = tuple(self._probe(alternative, [[False, True]] * len(kinds))[1].tolist())
        return None if table in ((False, False), (True, True)) else table

    def _read_label_tables(self) -> tuple[dict[Alternative, Table], bool]:
        """Operators on labels that are right or wrong according to which of their children are.

        With them comes whether a label may be undefined.
        """
        operators = [a for a in self.language.alternatives.values() if a.type is Type.LABEL]
        operators = [a for a in operators if a.variable or a.primitive not in (None, if_)]
        classes = list(range(len(self.language.schema.classes)))
        for labels in (classes, [*classes, Type.LABEL.undefined]):
            tables = {a: table for a in operators if (table := self._label_table(a, labels, len(classes)))}
            if len(tables) == len(operators):
                break
        return tables, labels != classes

    def _label_table(self, alternative: Alternative, labels: list[int], classes: int) -> Table | None:
        kinds = alternative.argument_types
        if (
            not self._may_be_gate(alternative, {Type.BOOL, Type.LABEL})
            or len(labels) ** (len(kinds) + 1) > 10**6
        ):
            return None
        arguments, values = self._probe(
            alternative, [[False, True] if k is Type.BOOL else labels for k in kinds]
        )
        seen = np.zeros((2 ** len(kinds), 2), bool)
        for wanted in range(classes):
            bits = [argument if argument.dtype == bool else argument == wanted for argument in arguments]
            seen[np.ravel_multi_index(bits, [2] * len(kinds)), (values == wanted).astype(int)] = True
        table = tuple(seen[:, 1].tolist())
        determined = not seen.all(axis=1).any() and np.isin(values, labels).all()
        return table if determined and table not in ((False, False), (True, True)) else None

    def _may_be_gate(self, alternative: Alternative, kinds: set[Type]) -> bool:
        primitive, children = alternative.primitive, alternative.children
        return bool(
            primitive
            and primitive.plain
            and 0 < len(children) <= MAX_ARITY
            and {c.type for c in children} <= kinds
        )

    def _probe(self, alternative: Alternative, domains: list[Sequence[int]]) -> tuple[list[Values], Values]:
        columns = zip(*itertools.product(*domains), strict=True)
        arguments = [
            np.array(column, kind.value)
            for column, kind in zip(columns, alternative.argument_types, strict=True)
        ]
        return arguments, apply(alternative, [a.copy() for a in arguments], self.scope, len(arguments[0]))
