"""Reading a .lark file into plain rules. No other module touches Lark's rule objects."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import resources
from itertools import takewhile
from typing import Any, NamedTuple

from lark import Tree, exceptions
from lark.lexer import PatternStr
from lark.load_grammar import load_grammar

from dsl.errors import GrammarError

TERMINALS = ("LABEL", "TEST", "FLAG", "NUMERIC", "COLUMN", "AXIS", "INT", "DECIMAL")
MAX_CHARACTERS = 200_000
MAX_RULES = 100
MAX_ALTERNATIVES = 300  # once options, groups and templates are written out
MAX_SYMBOLS = 3_000  # in all those alternatives together
SHIPPED = resources.files("grammars")

_COMMENT_OR_TEXT = re.compile(r'"(?:\\.|[^"\\\n])*"|(?://|#)[^\n]*|(/)(?:\\.|[^/\\\n])+/')
_SELECTOR = re.compile(r"\w+:")
_COMPOUND_TERMINAL = r"^[ \t]*(%\w+[ \t]+)?_?[A-Z]\w*(\.-?\d+)?[ \t]*:(\\ *\r?\n|[^\nA-Z]|\n\s*\|)*+[A-Z]"


class Symbol(NamedTuple):
    text: str
    literal: bool  # text that is printed as it stands; otherwise the name of a rule or a table terminal


@dataclass(frozen=True)
class Production:
    """One alternative of a rule, as it was written."""

    rule: str
    symbols: tuple[Symbol, ...]
    alias: str | None
    line: int

    @property
    def children(self) -> list[str]:
        return [symbol.text for symbol in self.symbols if not symbol.literal]

    @property
    def is_link(self) -> bool:
        """Whether it is one child and nothing more."""
        return not self.alias and len(self.symbols) == len(self.children) == 1

    @property
    def selectors(self) -> tuple[str, ...]:
        """The words such as "dnf:" with which it opens. The code chooses among those first."""
        opening = takewhile(lambda symbol: symbol.literal and _SELECTOR.fullmatch(symbol.text), self.symbols)
        return tuple(symbol.text for symbol in opening)

    def __str__(self) -> str:
        body = " ".join(_quoted(s.text) if s.literal else s.text for s in self.symbols)
        return f"{self.rule}: {body}" + (f" -> {self.alias}" if self.alias else "")


@dataclass(frozen=True)
class Grammar:
    name: str
    text: str
    productions: tuple[Production, ...]

    def error(self, line: int, message: str) -> GrammarError:
        return _error(self.name, self.text, line, message)


def read_grammar(text: str, name: str) -> Grammar:
    if len(text) > MAX_CHARACTERS:
        raise GrammarError(f"{name} is longer than the limit of {MAX_CHARACTERS:,} characters.")
    bare = _COMMENT_OR_TEXT.sub(lambda match: (match[1] or "").ljust(len(match[0])), text)

    def fail(pattern: str, message: str) -> GrammarError:
        return _error(name, text, _line(bare, pattern), message)

    if re.search(foreign := r"%import(?![ \t]*common[. (])", bare):
        raise fail(foreign, "a grammar is saved with its models, so it must be one file. Paste the rules in.")
    if re.search(_COMPOUND_TERMINAL, bare, re.MULTILINE):  # Lark takes exponential time over a chain of them
        raise fail(_COMPOUND_TERMINAL, "a terminal cannot be made of other terminals. Write its text out.")
    if not re.search(_definition("start"), bare, re.MULTILINE):
        raise GrammarError(f"{name} has no rule named start. Name the rule for whole programs `start`.")
    defined = r"^[ \t]*(%(declare|import)\b.*\b{0}\b|{0}(\.\d+)?\s*:)"
    undeclared = [t for t in TERMINALS if not re.search(defined.format(t), bare, re.MULTILINE)]
    try:
        # Defined and not just declared, or Lark would give the name INT to the text "int".
        source = f"{text}\n" + "".join(f"{terminal}: /{terminal}/\n" for terminal in undeclared)
        loaded = load_grammar(source, name, [], False)[0]
        _check_expansion(loaded, lambda rule, message: fail(_definition(rule), message))
        terminals, rules, _ = loaded.compile(["start"], set())
    except (exceptions.LarkError, OSError, AssertionError, re.error) as error:
        raise _explain(error, name, text, bare) from None
    except RecursionError:
        raise GrammarError(f"{name} nests its brackets too deeply. Give the inner parts rules.") from None
    if len({rule.origin for rule in rules}) > MAX_RULES:
        raise GrammarError(f"{name} has more than the limit of {MAX_RULES} rules. Merge some.")
    patterns = {terminal.name: terminal.pattern for terminal in terminals}

    def symbol(word: str, is_terminal: bool) -> Symbol:
        if not is_terminal or word in TERMINALS:
            return Symbol(str(word), literal=False)
        pattern = patterns.get(word)
        if (
            not isinstance(pattern, PatternStr)
            or not pattern.value.strip()
            or not pattern.value.isprintable()
        ):
            raise fail(
                "/" if word.startswith("__") else rf"\b{word}\b",
                f'a terminal must be visible, fixed text, such as "and", or one of {", ".join(TERMINALS)}.',
            )
        return Symbol(pattern.value.strip(), literal=True)

    productions = []
    for rule in rules:
        symbols = tuple(symbol(s.name, s.is_term) for s in rule.expansion)
        production = Production(str(rule.origin.name), symbols, rule.alias and str(rule.alias), 0)
        productions.append(replace(production, line=_place(production, bare)))
    return Grammar(name, text, tuple(productions))


def write_grammar(name: str, description: str, productions: Sequence[Production]) -> Grammar:
    """The grammar that `read_grammar` would make of these productions' text. Each rule's must be together."""
    plain: dict[str, str] = {}  # a template's rules have names that cannot be written
    for rule in dict.fromkeys(production.rule for production in productions):
        plain[rule] = "_".join(re.findall(r"\w+", rule))
        while list(plain.values()).count(plain[rule]) > 1:
            plain[rule] += "_"
    if len(plain) > MAX_RULES or len(productions) > MAX_ALTERNATIVES:
        raise GrammarError(
            f"{name} has more than the limit of {MAX_RULES} rules or {MAX_ALTERNATIVES} alternatives. "
            "Make it of fewer parts."
        )
    lines, written = [f"// {' '.join(description.split())}"], list[Production]()
    for production in productions:
        rule = plain[production.rule]
        symbols = tuple(
            s if s.literal else Symbol(plain.get(s.text, s.text), False) for s in production.symbols
        )
        follows = bool(written) and written[-1].rule == rule
        written.append(Production(rule, symbols, production.alias, len(lines) + 1))
        text = str(written[-1])
        lines.append(f"{' ' * len(rule)}|{text.removeprefix(f'{rule}:')}" if follows else text)
    return Grammar(name, "\n".join(lines) + "\n", tuple(written))


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _check_expansion(loaded: Any, fail: Callable[[str, str], GrammarError]) -> None:
    """Lark writes options and groups out in full, so count what that would make before it starts."""

    def size(part: Any) -> tuple[int, int]:
        """The number of alternatives, and the symbols of the longest."""
        if not isinstance(part, Tree) or part.data == "value":
            return 1, isinstance(part, Tree)
        counts, lengths = zip((1, 0), *map(size, part.children), strict=True)
        if part.data == "expansions":
            return sum(counts[1:]), max(lengths)
        return math.prod(counts) + (part.data in ("expr", "maybe")), sum(lengths)

    uses = [use for _, _, tree, _ in loaded.rule_defs for use in tree.find_data("template_usage")]
    arguments = {argument for use in uses for argument in use.children[1:]}
    alternatives = symbols = 0
    for rule, parameters, tree, _ in loaded.rule_defs:
        if any(part.children[1] != "?" for part in tree.find_data("expr")):
            raise fail(
                rule,
                "a repetition (+, * or ~) names no primitive. Write it as a rule that uses itself, such as "
                '`all: TEST | "(" TEST "and" all ")" -> and`.',
            )
        if any(len(list(use.find_data("template_usage"))) > 1 for use in tree.find_data("template_usage")):
            raise fail(rule, "a template inside a template's argument may never end. Give it its own rule.")
        for count, length in map(size, tree.children):
            count *= len(arguments) ** len(parameters)
            alternatives, symbols = alternatives + count, symbols + count * length
        if alternatives > MAX_ALTERNATIVES or symbols > MAX_SYMBOLS:
            raise fail(
                rule,
                f"with this rule the grammar expands past the limit of {MAX_ALTERNATIVES:,} alternatives or "
                f"{MAX_SYMBOLS:,} symbols. Give each option or group a rule of its own.",
            )


def _place(production: Production, bare: str) -> int:
    """Lark keeps no positions, so look for the alternative itself, then its alias, then its rule."""
    first = _line(bare, _definition(production.rule))
    end = rf"->\s*{production.alias}\b" if production.alias else r"(\||\r?$)"
    whole = r"[^\w\n|>-]*+".join(["[:|]", *map(re.escape, production.children), end])
    return _line(bare, whole, first) or (production.alias and _line(bare, end, first)) or first


def _definition(rule: str) -> str:
    return rf"^[ \t]*[?!]*{re.escape(rule.partition('{')[0])}(\{{.*\}})?(\.-?\d+)?\s*:"


def _line(text: str, pattern: str, first: int = 1) -> int:
    """The first line from `first` on that matches, or 0."""
    rest = text.split("\n", first - 1)[-1] if first else text
    match = re.search(pattern, rest, re.MULTILINE)
    return max(first, 1) + rest.count("\n", 0, match.start()) if match else 0


def _error(name: str, text: str, line: int, message: str, column: int = 0) -> GrammarError:
    lines = text.split("\n")
    if not 0 < line <= len(lines):
        return GrammarError(f"{name}: {message}")
    shown = "".join(c if c.isprintable() else " " for c in lines[line - 1])
    caret = f"\n    {'^':>{column}}" if column else ""
    return GrammarError(
        f"{name}, line {line}{f', column {column}' if column else ''}: {message}\n    {shown}{caret}"
    )


def _explain(error: Exception, name: str, text: str, bare: str) -> GrammarError:
    message = str(error).strip().split("\n")[0]
    if place := re.search(r"(.*?),? at line (\d+),? col(?:umn)? (\d+)", message):
        advice = 'Write each rule as `name: "text" child | ... -> primitive`.'
        return _error(name, text, int(place[2]), f"{place[1].rstrip('.')}. {advice}", int(place[3]))
    if undefined := re.search(r"'(\w+)' used but not defined", message):
        advice = f"Define it, put it in quotes, or use one of {', '.join(TERMINALS)}."
        return _error(
            name, text, _line(bare, rf"\b{undefined[1]}\b"), f"{undefined[1]} is not defined. {advice}"
        )
    named = re.search(r"'(\w+)'", message)
    line = _line(bare, rf"\b{named[1]}\b") if named else 0
    if named and "more than once" in message:
        line = _line(bare, _definition(named[1]), _line(bare, _definition(named[1])) + 1) or line
        message += ". Join the alternatives with |."
    return _error(name, text, line, message)
