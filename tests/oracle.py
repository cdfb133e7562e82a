"""The naive oracle: list every program, and run it row by row on plain Python values.

It takes the bound rules from dsl and nothing else: lengths, terminals and the built-in primitives are all
worked out again here. None stands for *undefined*.
"""

import itertools
import math
import operator
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from dsl import Sample, Table, loops
from dsl.builtins import BUILTINS
from dsl.program import Leaf
from dsl.rules import Rule
from dsl.types import Type
from tests import reference_oracle

STRICT = {
    "true": lambda: True,
    "false": lambda: False,
    "not": lambda a: not a,
    "and": lambda a, b: a and b,
    "or": lambda a, b: a or b,
    "xor": lambda a, b: a != b,
    "nand": lambda a, b: not (a and b),
    "nor": lambda a, b: not (a or b),
    "implies": lambda a, b: b or not a,
    "nimplies": lambda a, b: a and not b,
    "iff": lambda a, b: a == b,
    **{name: getattr(operator, name) for name in ("eq", "le", "lt", "ge", "gt", "add", "sub", "mul", "neg")},
    "div": lambda a, b: a / b if b else None,
    "floordiv": lambda a, b: a // b if b else None,
    "mod": lambda a, b: a % b if b else None,
    "abs": abs,
    "min": min,
    "max": max,
    "int": int,
    "nonzero": bool,
    "run": lambda value: value,
}
LENIENT = {
    "if": lambda condition, then, otherwise: then if condition else otherwise,
    "ternary": lambda then, condition, otherwise: then if condition else otherwise,
    "ne": lambda a, b: a is None or b is None or a != b,
}
RELATIONS = {
    "": lambda cell, _: cell == 1,
    "not": lambda cell, _: cell != 1,
    "==": lambda cell, level: cell == level,
    "!=": lambda cell, level: cell != level,
    "<=": lambda cell, threshold: cell is not None and cell <= threshold,
    ">": lambda cell, threshold: cell is not None and cell > threshold,
    "is missing": lambda cell, _: cell is None,
    "is not missing": lambda cell, _: cell is not None,
}


class Row(NamedTuple):
    table: Table
    index: int
    cells: list
    variables: dict


class Meaning(NamedTuple):
    type: Type
    run: Callable  # from a Row to a value


class TooManyPrograms(Exception):
    pass


def rows_of(table):
    cells = [[None if math.isnan(cell) else cell for cell in row] for row in table.cells.T.tolist()]
    return [Row(table, i, row, {}) for i, row in enumerate(cells)]


def settle(value, kind):
    """A value as one of this type. What the type cannot hold is undefined."""
    if kind is Type.BOOL:
        return bool(value)
    if value is None or kind is Type.OBJECT:
        return value
    if kind is Type.REAL:
        return float(value) if math.isfinite(value) else None
    return int(value) if (value >= 0 if kind is Type.LABEL else abs(value) < 2**63) else None


def leaf_meaning(terminal, value):
    def numeric(row):
        cell = row.cells[value]
        inexact = terminal.type is Type.INT and cell is not None and (cell % 1 or abs(cell) > 2**53)
        return None if inexact else settle(cell, terminal.type)

    if terminal.name == "TEST":
        column, holds, operand = value[0], RELATIONS[value[1]], float(value[2] or 0)
        return Meaning(Type.BOOL, lambda row: holds(row.cells[column], operand))
    run = {
        "FLAG": lambda row: row.cells[value] == 1,
        "NUMERIC": numeric,
        "COLUMN": lambda row: row.table.column(value)[row.index],
        "DECIMAL": lambda row: settle(float(value), Type.REAL),
    }
    return Meaning(terminal.type, run.get(terminal.name, lambda row: value))


def node_meaning(alternative, children, reference):
    kind = alternative.rule.type or alternative.type
    primitive = alternative.primitive

    def run(row):
        if alternative.variable:
            return row.variables[alternative.variable]
        if not primitive:
            return children[0].run(row) if children else alternative.constant
        arguments = [
            settle(child.run(row), wanted) if parameter.variables is None else child
            for child, wanted, parameter in zip(
                children, alternative.argument_types, primitive.parameters, strict=True
            )
        ]
        if primitive.strict and any(argument is None for argument in arguments):
            return None
        if primitive is BUILTINS["fold"]:
            return _fold(*arguments, alternative.type, row)
        if primitive is BUILTINS.get(primitive.name) and primitive.name in _ON_ROW:
            return _ON_ROW[primitive.name](row, *arguments)
        if primitive is BUILTINS.get(primitive.name) and primitive.name in _SCALAR:
            return _SCALAR[primitive.name](*arguments)
        if primitive is BUILTINS.get(primitive.name) and primitive.name in reference_oracle.RULES:
            return reference_oracle.RULES[primitive.name](*arguments, row, reference)
        return _on_one_row(alternative, arguments, row, reference)

    return Meaning(kind, lambda row: settle(settle(run(row), alternative.type), kind))


_SCALAR = STRICT | LENIENT | reference_oracle.SETTINGS | {"majority": reference_oracle.majority}


def _fold(acc, step, kind, row):
    for cell, column in zip(row.cells, row.table.schema.columns, strict=True):
        if column.kind == "flag":
            variables = {**row.variables, "acc": acc, "item": cell == 1}
            acc = settle(step.run(row._replace(variables=variables)), kind)
    return acc


def _with(row, **variables):
    return row._replace(variables=row.variables | variables)


def _integers(row):
    cells = [row.table.column(i)[row.index] for i in range(len(row.cells))]
    return [None if cell is None else int(cell) for cell in cells]


def _cell(row, index):
    cells = _integers(row)
    return cells[index] if -len(cells) <= index < len(cells) else None


def _generator(combine):
    def run(row, body):
        items = [body.run(_with(row, v=v)) for v in _integers(row)]
        return None if None in items else combine(items)

    return run


def _loop(row, value, goes_on, step, deposit=0, fare=0):
    """The outermost loop opens the account from which every step inside it is paid."""
    account = row.variables.get("steps left") or [loops.STEPS]
    account[0] -= deposit
    for turn in itertools.count(1):
        inside = _with(row, so_far=value, **{"steps left": account})
        if value is None or account[0] < 0 or not goes_on(inside, turn):
            return None if account[0] < 0 else value
        account[0] -= fare
        value = step(inside, turn)


_ON_ROW = {
    "cell": _cell,
    "width": lambda row: len(row.cells),
    "sum": _generator(sum),
    "how_many": _generator(sum),
    "largest": _generator(max),
    "smallest": _generator(min),
    "any": _generator(any),
    "all": _generator(all),
    "repeat": lambda row, first, times, step: _loop(
        row,
        first,
        lambda _, turn: turn <= times,
        lambda inside, turn: step.run(_with(inside, turn=turn)),
        deposit=max(times, 0),
    ),
    "while": lambda row, first, test, step: _loop(
        row, first, lambda inside, _: test.run(inside), lambda inside, _: step.run(inside), fare=1
    ),
    "branch": lambda row, condition, then, otherwise: (then if condition else otherwise).run(row),
}


def _array(values, kind):
    return np.fromiter((kind.undefined if v is None else settle(v, kind) for v in values), kind.value)


def _scalar(values, i):
    values = np.fromiter(values, object) if isinstance(values, list) else np.atleast_1d(values)
    value = values[i if len(values) > 1 else 0]
    undefined = {np.dtype(t.value): t.undefined for t in (Type.LABEL, Type.INT)}.get(values.dtype)
    value = value.item() if isinstance(value, np.generic) else value
    return None if value == undefined or value != value else value


def _on_one_row(alternative, arguments, row, reference):
    """Call a primitive that has no meaning here. Its sub-programs still run row by row."""
    primitive, alone = alternative.primitive, row.table.take([row.index])

    def sub_program(meaning, kind):
        def call(rows=None, /, **variables):
            values = []
            for other in rows_of(alone if rows is None else rows):
                bound = {name: _scalar(given, other.index) for name, given in variables.items()}
                values.append(meaning.run(other._replace(variables=row.variables | bound)))
            return _array(values, kind)

        return call

    named = {
        parameter.name: sub_program(given, kind) if isinstance(given, Meaning) else _array([given], kind)
        for parameter, given, kind in zip(
            primitive.parameters, arguments, alternative.argument_types, strict=True
        )
    }
    context = {name: {Table: alone, Sample: reference}[kind] for name, kind in primitive.context.items()}
    with np.errstate(all="ignore"):
        return _scalar(primitive.function(**named, **context), 0)


def meaning_of(tree, reference=None):
    """The meaning of one of dsl's derivations."""
    if isinstance(tree, Leaf):
        return leaf_meaning(*tree)
    return node_meaning(tree.alternative, [meaning_of(c, reference) for c in tree.children], reference)


def choice_bits(options):
    return math.ceil(math.log2(options))


def gamma_bits(n):
    return 2 * len(f"{n:b}") - 1


def int_bits(n):
    return gamma_bits(2 * n + 1 if n >= 0 else -2 * n)


def decimal_bits(mantissa, exponent):
    digits = len(f"{abs(mantissa):b}")
    return 2 + gamma_bits(digits) + digits - 1 + int_bits(exponent) if mantissa else 1


@cache
def decimals(bits):
    """Every (mantissa, exponent) whose code has exactly this many bits."""
    if bits <= 1:
        return [(0, 0)] * (bits == 1)
    found = []
    for size in itertools.takewhile(lambda m: decimal_bits(m, 0) <= bits, itertools.count(1)):
        reach = 1 << (bits - decimal_bits(size, 0)) // 2
        exponents = [e for e in range(-reach, reach + 1) if decimal_bits(size, e) == bits]
        found += [(sign * size, e) for e in exponents for sign in (1, -1) if size % 10]
    return found


class Oracle:
    """With `merge`, it keeps one program for each behaviour, and so reaches far greater lengths."""

    def __init__(self, problem, *, merge=False, budget=math.inf):
        self.language, self.sample, self.schema = problem.language, problem.sample, problem.language.schema
        self.weights = problem.weights or [1] * len(self.schema.classes)
        self.rows, self.merge, self.budget = rows_of(problem.sample.table), merge, budget
        self.costs = problem.cost and {
            name: int(value or 1) for name, _, value in (c.partition("=") for c in problem.cost.split(","))
        }
        self.levels, self.seen = {}, set()
        self.shortest = dict.fromkeys(self.language.rules, math.inf)
        for _, rule in itertools.product(self.language.rules, repeat=2):
            self.shortest[rule] = min(
                self.price(a) + sum(map(self._least, a.children)) for a in rule.alternatives
            )
        self.under_binder = set()
        for _, a in itertools.product(self.language.rules, self.language.alternatives.values()):
            for i, child in enumerate(a.children):
                deferred = a.primitive and a.primitive.parameters[i].variables is not None
                if deferred or a.rule in self.under_binder:
                    self.under_binder.add(child)

    def least_errors(self, max_length):
        """For each length from 0, the least errors of a program no longer, or None if there is none.

        The list ends early, after a whole length, when the budget of programs is spent.
        """
        found, least = [], None
        try:
            for length in range(max_length + 1):
                errors = [self.errors(meaning) for meaning in self.programs(self.language.start, length)]
                least = min(errors + [least] * (least is not None), default=None)
                found.append(least)
        except TooManyPrograms:
            pass
        return found

    def errors(self, meaning):
        classes = self.schema.classes
        right = {
            Type.BOOL: lambda value, label: value == (classes[label] == self.schema.positive),
            Type.LABEL: lambda value, label: value == label,
            Type.INT: lambda value, label: value == classes[label],
        }[meaning.type]
        labelled = zip(self.rows, self.sample.labels.tolist(), strict=True)
        return sum(self.weights[label] for row, label in labelled if not right(meaning.run(row), label))

    def programs(self, symbol, length):
        if (symbol, length) not in self.levels:
            if isinstance(symbol, Rule):
                found = (
                    node_meaning(alternative, children, self.language.reference)
                    for alternative in symbol.alternatives
                    for children in self._children(alternative.children, length - self.price(alternative))
                )
            else:
                found = (leaf_meaning(symbol, value) for value in self._values(symbol, length))
            self.levels[symbol, length] = list(self._kept(symbol, found))
        return self.levels[symbol, length]

    def price(self, alternative):
        if not self.costs:
            own, bits = alternative.production.selectors, 0
            for depth in range(len(own) + 1):
                rivals = [
                    a for a in alternative.rule.alternatives if a.production.selectors[:depth] == own[:depth]
                ]
                bits += choice_bits(len({(*a.production.selectors, a)[depth] for a in rivals}))
            return bits
        if alternative.children and not alternative.production.alias:
            return 0
        return self._cost(alternative.production.alias, "operators" if alternative.children else "leaves")

    def _cost(self, name, group):
        return self.costs.get(name, self.costs.get(group, self.costs.get("nodes", 0)))

    def _least(self, symbol):
        if isinstance(symbol, Rule):
            return self.shortest[symbol]
        if symbol not in self.shortest:
            self.shortest[symbol] = next(n for n in itertools.count() if self._values(symbol, n))
        return self.shortest[symbol]

    def _kept(self, symbol, meanings):
        for meaning in meanings:
            self.budget -= 1
            if self.budget < 0:
                raise TooManyPrograms
            if not self.merge or symbol in self.under_binder:
                yield meaning
                continue
            values = tuple(map(meaning.run, self.rows))
            if (symbol, meaning.type, values) not in self.seen:
                self.seen.add((symbol, meaning.type, values))
                yield Meaning(meaning.type, lambda row, values=values: values[row.index])

    def _children(self, children, length):
        if not children:
            yield from [()] * (length == 0)
            return
        for share in range(self._least(children[0]), length - sum(map(self._least, children[1:])) + 1):
            if firsts := self.programs(children[0], share):
                for rest in self._children(children[1:], length - share):
                    yield from ((first, *rest) for first in firsts)

    def _values(self, terminal, length):
        """A terminal's values of one length."""
        if self.costs and length != self._cost(terminal.name, "leaves"):
            return []
        columns = list(enumerate(self.schema.columns))
        if terminal.name == "TEST":
            return [test for i, column in columns for test in self._tests(i, column, length)]
        if terminal.name == "DECIMAL":
            return [float(f"{m}e{e}") for m, e in decimals(length)]
        if terminal.name == "INT":
            low, high = self.language.int_range or (-(2 ** (length // 2)), 2 ** (length // 2))
            return [n for n in range(low, high + 1) if self.costs or int_bits(n) == length]
        kind = {"FLAG": "flag", "NUMERIC": "numeric"}.get(terminal.name)
        options = [i for i, column in columns if kind in (None, column.kind)]
        options = range(len(self.schema.classes)) if terminal.name == "LABEL" else options
        return list(options) if self.costs or length == choice_bits(len(options)) else []

    def _tests(self, i, column, length):
        left = length - choice_bits(len(self.schema.columns)) - (2 if column.missing else 1)
        tests = []
        if self.costs or left == 0:
            tests += [(i, r, None) for r in ("is missing", "is not missing") if column.missing]
            tests += [(i, r, None) for r in ("", "not") if column.kind == "flag"]
        if column.levels and (self.costs or left == choice_bits(len(column.levels))):
            tests += [(i, r, level) for level in range(len(column.levels)) for r in ("==", "!=")]
        if column.kind == "numeric":
            tests += [(i, r, threshold) for threshold in self._thresholds(i, left) for r in ("<=", ">")]
        return tests

    def _thresholds(self, i, bits):
        cells = {row.cells[i] for row in self.rows} - {None}
        if self.costs:
            return [-math.inf, *cells]
        if self.merge and not self.language.reference:  # once every gap has one, longer ones add nothing
            gaps = set()
            for shorter in range(bits):
                gaps |= {sum(c <= float(f"{m}e{e}") for c in cells) for m, e in decimals(shorter)}
                if len(gaps) > len(cells):
                    return []
        return [float(f"{m}e{e}") for m, e in decimals(bits)]
