"""A language: a grammar with its primitives, and the same once it is bound to a schema."""

import itertools
import math
import os
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from dsl import code, compose, printer
from dsl.builtins import BUILTINS
from dsl.checker import TypeChecker, check_structure, constant
from dsl.column_tests import KEYWORDS, ColumnTestTerminal
from dsl.errors import GrammarError, PrimitiveError, ProgramError, suggest
from dsl.grammar import MAX_CHARACTERS, SHIPPED, TERMINALS, Grammar, Production, read_grammar
from dsl.interpreter import Scope, run
from dsl.measure import Cost, Measure
from dsl.names import Names
from dsl.outputs import Outputs
from dsl.parser import Parser
from dsl.primitive import Primitive
from dsl.program import Leaf, Node, Program, Tree, check_depth
from dsl.purity import check_rowwise
from dsl.rules import Alternative, Rule, productive, used
from dsl.schema import Schema
from dsl.table import Sample, Table
from dsl.terminals import (
    AxisTerminal,
    ColumnTerminal,
    DecimalTerminal,
    FlagTerminal,
    IntTerminal,
    LabelTerminal,
    NumericTerminal,
    Terminal,
)
from dsl.types import Type, Values

_KINDS = (
    LabelTerminal,
    ColumnTestTerminal,
    FlagTerminal,
    NumericTerminal,
    ColumnTerminal,
    AxisTerminal,
    IntTerminal,
    DecimalTerminal,
)


class Language:
    def __init__(
        self, text: str | Grammar, primitives: Iterable[Primitive] = (), name: str = "grammar"
    ) -> None:
        """A language from the text of a Lark grammar. The user's primitives take precedence."""
        self.own_primitives = tuple(primitives)
        self.primitives = _with_builtins(self.own_primitives)
        self.grammar = text if isinstance(text, Grammar) else _read(text, name)
        self.text, self.name = self.grammar.text, self.grammar.name
        check_structure(self.grammar, self.primitives)
        checker = TypeChecker(self.grammar, self.primitives, {kind.name: kind.type for kind in _KINDS})
        self.signatures = checker.signatures(list(self.grammar.productions))
        if not isinstance(text, Grammar):  # text may hold conflicts, which building the parser reports
            _parser(self.grammar)

    @cached_property
    def parser(self) -> Parser:
        return _parser(self.grammar)

    @classmethod
    def load(cls, source: "Source", primitives: Iterable[Primitive] = ()) -> "Language":
        """A shipped language by its name, a .lark file by its path, or a union of those, as in "dnf+tree"."""
        if isinstance(source, Language):
            extra = tuple(primitives)
            return cls(source.text, source.own_primitives + extra, source.name) if extra else source
        if not isinstance(source, str | os.PathLike) or "\0" in str(source):
            raise GrammarError(f"A language is a name, a path or a Language, but this is {source!r}.")
        if source in cls.shipped():
            return cls((SHIPPED / f"{source}.lark").read_text("utf-8"), primitives, str(source))
        if isinstance(source, str) and "+" in source and not os.path.exists(source):
            return cls.union(*map(str.strip, source.split("+")), primitives=primitives)
        try:
            with open(source, encoding="utf-8-sig") as file:
                text = file.read(MAX_CHARACTERS + 1)
        except OSError as error:
            raise GrammarError(
                f"{str(source)!r} is neither a shipped language nor a readable file ({error.strerror}). "
                f"{suggest(str(source), cls.shipped(), 30)}"
            ) from None
        except UnicodeDecodeError:
            raise GrammarError(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
        return cls(text, primitives, Path(source).name)

    @classmethod
    def union(cls, *members: "Source", primitives: Iterable[Primitive] = ()) -> "Language":
        """A selector of ⌈log2 k⌉ bits for k members, and then a program of the one that it names."""
        if not members:
            raise GrammarError("A union needs at least one language.")
        primitives = tuple(primitives)
        loaded = [cls.load(member, primitives) for member in members]
        name = "+".join(language.name for language in loaded)
        return cls(compose.union([language.grammar for language in loaded], name), _shared(loaded))

    @classmethod
    def from_operators(
        cls, operators: Iterable[str | Primitive], leaves: str | Iterable[str] = "FLAG"
    ) -> "Language":
        """The formulas that some Boolean operators, built in or your own, make of FLAG or TEST."""
        given = (
            [part.strip() for part in operators.split(",")] if isinstance(operators, str) else list(operators)
        )
        own = [operator for operator in given if not isinstance(operator, str)]
        known = _with_builtins(own)
        names = list(
            dict.fromkeys(operator if isinstance(operator, str) else operator.name for operator in given)
        )
        kinds = [leaves] if isinstance(leaves, str) else list(dict.fromkeys(leaves))
        return cls(compose.of_operators(names, kinds, known), own)

    def running(self, guest: "Source", rule: str = "start") -> "Language":
        """This language with an interpreter for another: a rule gains the alternative `run guest[...]`."""
        guest = self.load(guest, self.own_primitives) if not isinstance(guest, Language) else guest
        kinds = {signature.result for p, signature in self.signatures.items() if p.rule == rule}
        if not kinds:
            rules = dict.fromkeys(production.rule for production in self.grammar.productions)
            raise GrammarError(f"{self.name} has no rule {rule!r}. {suggest(rule, rules)}")
        entries: dict[Type, list[Production]] = {}
        for production, signature in guest.signatures.items():
            if production.rule == "start" and signature.result in kinds:
                entries.setdefault(signature.result, []).append(production)
        if not entries:
            raise GrammarError(
                f"The rule {rule} of {self.name} gives {' or '.join(sorted(map(str, kinds)))}, and no "
                f"program of {guest.name} does. Name another rule, or take the union of the two."
            )
        name = f"{self.name} running {guest.name}"
        grammar = compose.hosting(self.grammar, rule, guest.grammar, list(entries.values()), name)
        return type(self)(grammar.text, _shared([self, guest]), name)

    @staticmethod
    def shipped() -> list[str]:
        return sorted(
            file.name.removesuffix(".lark") for file in SHIPPED.iterdir() if file.name.endswith(".lark")
        )

    @property
    def reads_reference(self) -> bool:
        named = (self.primitives.get(production.alias or "") for production in self.grammar.productions)
        return any(primitive and primitive.reads_reference for primitive in named)

    @property
    def description(self) -> str:
        """The first line of the grammar, if it is a comment."""
        first = self.text.lstrip().partition("\n")[0]
        return first.removeprefix("//").strip() if first.startswith("//") else ""

    def bind(
        self, schema: Schema, *, int_range: tuple[int, int] | None = None, reference: Sample | None = None
    ) -> "BoundLanguage":
        return BoundLanguage(self, schema, int_range, reference)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Language) and (self.text, set(self.primitives)) == (
            other.text,
            set(other.primitives),
        )

    def __hash__(self) -> int:
        return hash(self.text)

    def __reduce__(self) -> tuple[Any, ...]:
        return Language, (self.text, self.own_primitives, self.name)

    def __repr__(self) -> str:
        return f"<Language {self.name}>"


Source = str | os.PathLike[str] | Language


def _with_builtins(own: Iterable[Any]) -> dict[str, Primitive]:
    known = dict(BUILTINS)
    for primitive in own:
        if not isinstance(primitive, Primitive):
            raise PrimitiveError(f"{primitive!r} is not a primitive. Decorate it with @primitive.")
        known[primitive.name] = primitive
    return known


def _shared(languages: list[Language]) -> list[Primitive]:
    """The primitives of their own that some languages use. Each alias must keep one meaning."""
    meanings: dict[str, Primitive] = {}
    for language in languages:
        for alias in (
            p.alias for p in language.grammar.productions if p.alias and p.alias in language.primitives
        ):
            if meanings.setdefault(alias, language.primitives[alias]) is not language.primitives[alias]:
                raise GrammarError(
                    f"{alias!r} names two different primitives in these languages. Rename one."
                )
    return [primitive for alias, primitive in meanings.items() if primitive is not BUILTINS.get(alias)]


# A grammar is read once, however many fits use it.
_read = lru_cache(maxsize=64)(read_grammar)
_parser = lru_cache(maxsize=64)(Parser)


class BoundLanguage:
    """The programs of a language over one schema, with their text, their code and their meaning."""

    def __init__(
        self, language: Language, schema: Schema, int_range: tuple[int, int] | None, reference: Sample | None
    ) -> None:
        self.language, self.schema, self.reference = language, schema, reference
        self.int_range = None if int_range is None else (int(int_range[0]), int(int_range[1]))
        self.name, self.grammar, self.outputs = language.name, language.grammar, Outputs(schema)
        self.literals = {s.text for p in self.grammar.productions for s in p.symbols if s.literal}
        self.reserved = {*self.literals, *KEYWORDS, *TERMINALS}
        self.column_names = Names([column.name for column in schema.columns], self.reserved)
        labels = LabelTerminal(schema, self.reserved)
        self.class_names = labels.names
        terminals = [labels, IntTerminal(self.int_range), DecimalTerminal()] + [
            kind(schema, self.column_names)
            for kind in (ColumnTestTerminal, FlagTerminal, NumericTerminal, ColumnTerminal, AxisTerminal)
        ]
        self.terminals: dict[str, Terminal] = {terminal.name: terminal for terminal in terminals}
        self.alternatives = self._bind_alternatives()
        self.rules = list(dict.fromkeys(alternative.rule for alternative in self.alternatives.values()))
        self.start = self.rules[0]
        for alternative in self.alternatives.values():
            if alternative.primitive in language.own_primitives:
                check_rowwise(alternative, schema, reference)

    def _bind_alternatives(self) -> dict[Production, Alternative]:
        """Keep the alternatives that this table has the columns for, and that suit its target."""
        present = {name: terminal.type for name, terminal in self.terminals.items() if not terminal.empty}
        kept = used(productive(self.grammar.productions, present.__contains__))
        if not kept:
            lacking = {c for p in self.grammar.productions for c in p.children if c in TERMINALS} - set(
                present
            )
            raise GrammarError(
                f"{self.name} needs a {' or '.join(sorted(lacking))} column, and this table has none. "
                "Choose another language, or correct the columns' types."
            )
        kept = self._unrefused(kept)
        checker = TypeChecker(self.grammar, self.language.primitives, present)
        signatures = checker.signatures(kept)
        results = {p: checker.types.get("start") or signatures[p].result for p in kept if p.rule == "start"}
        kept = used(p for p in kept if p not in results or self.outputs.suits(results[p]))
        if not kept:
            kinds = " or ".join(sorted(map(str, set(results.values()))))
            raise GrammarError(
                f"The programs of {self.name} return {kinds}, which does not suit {self.schema.target!r} "
                f"with its {len(self.schema.classes)} classes: Bool needs two classes, and Int needs whole "
                "numbers in the target and the numeric columns. Choose a language with LABEL, such as tree."
            )
        rules = {p.rule: Rule(p.rule, checker.types.get(p.rule)) for p in kept}
        if len(suited := {results[p] for p in kept if p in results}) == 1:
            rules["start"].type = suited.pop()
        alternatives = {}
        for production in kept:
            rule, alias = rules[production.rule], production.alias
            children = tuple(rules.get(name) or self.terminals[name] for name in production.children)
            alternative = Alternative(
                rule, len(rule.alternatives), production, children, *signatures[production]
            )
            if alias in checker.variables and not children:
                alternative.variable = alias
            elif alias:
                alternative.primitive = self.language.primitives[alias]
            alternative.constant = constant(production)
            rule.alternatives.append(alternative)
            alternatives[production] = alternative
        return alternatives

    def _unrefused(self, productions: list[Production]) -> list[Production]:
        """Without the alternatives of start that can reach a primitive which refuses this table."""
        named = {p: self.language.primitives.get(p.alias or "") for p in productions}
        reasons = {p: why for p, f in named.items() if f and f.refuses and (why := f.refuses(self.schema))}
        if not reasons:
            return productions
        inner = [
            p for p in productions if p.rule != "start" or any("start" in q.children for q in productions)
        ]
        tops = [p for p in productions if p.rule == "start" and not reasons.keys() & used([p, *inner])]
        if not tops:
            raise GrammarError(f"{self.name} {next(iter(reasons.values()))}")
        return used([*tops, *(p for p in productions if p.rule != "start")])

    @property
    def reads_reference(self) -> bool:
        return any(a.primitive and a.primitive.reads_reference for a in self.alternatives.values())

    @property
    def reads_rows(self) -> bool:
        """If not, every program is a constant."""
        alternatives = self.alternatives.values()
        columns = (ColumnTerminal, ColumnTestTerminal)
        return any(isinstance(child, columns) for a in alternatives for child in a.children) or any(
            a.primitive and a.primitive.context for a in alternatives
        )

    def with_reference(self, reference: Sample) -> "BoundLanguage":
        return BoundLanguage(self.language, self.schema, self.int_range, reference)

    def measure(self, cost: Cost = None) -> Measure:
        return Measure(self.grammar, self.rules, cost)

    def parse(self, text: str) -> Program:
        return Program(self, self.language.parser.parse(text, self))

    def show(self, tree: Node, width: float = math.inf) -> str:
        """Leaves name their terminals only where the plain text would be read as another program."""
        try:
            plain = self.parse(printer.one_line(tree)).tree == tree
        except ProgramError:
            plain = False
        return "\n".join(printer.layout(tree, width, marked=not plain))

    @cached_property
    def unmistakable(self) -> bool:
        """Whether it is clear, without parsing, that no program needs its leaves' terminals named."""
        symbols = [pair for p in self.alternatives for pair in itertools.pairwise([*p.symbols, None])]
        kinds = {symbol.text for symbol, _ in symbols if symbol and not symbol.literal} & set(TERMINALS)
        bare_not = any(symbol == ("not", True) and after != ("(", True) for symbol, after in symbols)
        return (
            all(column.kind == "flag" and not column.missing for column in self.schema.columns)
            and (kinds <= {"FLAG", "LABEL"} or (kinds <= {"TEST", "LABEL"} and not bare_not))
            and not set(self.class_names.spellings) & set(self.column_names.spellings)
        )

    def encode(self, program: Program) -> str:
        return program.codeword

    def decode(self, codeword: str) -> Program:
        reader = code.Reader(codeword)

        def derive(rule: Rule, depth: int) -> Node:
            check_depth(depth)
            alternative = rule.decode(reader)
            children: list[Tree] = [
                derive(child, depth + 1) if isinstance(child, Rule) else Leaf(child, child.decode(reader))
                for child in alternative.children
            ]
            return Node(alternative, tuple(children))

        tree = derive(self.start, 1)
        if reader.position < len(codeword):
            raise ProgramError(
                f"Not a codeword: the program ends after {reader.position} of its {len(codeword)} bits."
            )
        return Program(self, tree)

    def run(self, tree: Tree, table: Table) -> Values:
        return run(tree, Scope(table, self.reference))

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, BoundLanguage) and self._identity == other._identity)

    def __hash__(self) -> int:
        return hash(self.language)

    def __reduce__(self) -> tuple[Any, ...]:
        return BoundLanguage, (*self._identity, self.reference)

    def __repr__(self) -> str:
        return f"<Language {self.name} over {len(self.schema.columns)} columns>"

    @property
    def _identity(self) -> tuple[Any, ...]:
        return self.language, self.schema, self.int_range
