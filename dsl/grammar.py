"""Reading a .lark file into plain rules. No other module touches Lark's rule objects."""

import re
from dataclasses import dataclass
from importlib import resources
from typing import NamedTuple

from lark import exceptions
from lark.lexer import PatternStr
from lark.load_grammar import load_grammar

from dsl.errors import GrammarError

TERMINALS = ("LABEL", "TEST", "FLAG", "NUMERIC", "COLUMN", "INT", "DECIMAL")
MAX_CHARACTERS = 200_000
MAX_ALTERNATIVES = 2_000
SHIPPED = resources.files("grammars")

_COMMENT_OR_STRING = re.compile(r'"(?:\\.|[^"\\\n])*"|(?://|#)[^\n]*')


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

    def __str__(self) -> str:
        body = " ".join(f'"{s.text}"' if s.literal else s.text for s in self.symbols)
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
    bare = _COMMENT_OR_STRING.sub(lambda match: " " * len(match[0]), text)

    def fail(pattern: str, message: str) -> GrammarError:
        return _error(name, text, _line(bare, pattern), message)

    if re.search(relative := r"%import\s*\.", bare):
        raise fail(
            relative, "a grammar is saved with its models, so it must be one file. Paste the rules in."
        )
    if re.search(repeat := r"[+*~]", re.sub(r"(?m)^\s*(%ignore|[A-Z_][A-Z0-9_.]*\s*:).*", "", bare)):
        raise fail(
            rf"^\s*[?!|]?[^A-Z%\n].*{repeat}",
            "a repetition (+, * or ~) names no primitive. Write it as a rule that uses itself, such as "
            '`all: TEST | "(" TEST "and" all ")" -> and`.',
        )
    if not re.search(_definition("start"), bare, re.MULTILINE):
        raise GrammarError(f"{name} has no rule named start. Name the rule for whole programs `start`.")
    defined = r"^\s*(%(declare|import)\b.*\b{0}\b|{0}(\.\d+)?\s*:)"
    undeclared = [t for t in TERMINALS if not re.search(defined.format(t), bare, re.MULTILINE)]
    try:
        source = f"{text}\n" + "".join(f"%declare {terminal}\n" for terminal in undeclared)
        terminals, rules, _ = load_grammar(source, name, [str(SHIPPED)], False)[0].compile(["start"], set())
    except (exceptions.LarkError, OSError) as error:
        raise _explain(error, name, text, bare) from None
    if len(rules) > MAX_ALTERNATIVES:
        raise GrammarError(f"{name} expands to more than the limit of {MAX_ALTERNATIVES:,} alternatives.")
    patterns = {terminal.name: terminal.pattern for terminal in terminals}

    def symbol(word: str, is_terminal: bool) -> Symbol:
        if not is_terminal:
            return Symbol(str(word), literal=False)
        if (unprefixed := word.rpartition("__")[2]) in TERMINALS:
            return Symbol(unprefixed, literal=False)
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
        origin, alias = str(rule.origin.name), rule.alias and rule.alias.rpartition("__")[2]
        line = _line(bare, _definition(origin))
        line = (alias and _line(bare, rf"->\s*{alias}\b", line)) or line
        productions.append(
            Production(origin, tuple(symbol(s.name, s.is_term) for s in rule.expansion), alias, line)
        )
    return Grammar(name, text, tuple(productions))


def _definition(rule: str) -> str:
    return rf"^[ \t]*[?!]*{rule}(\.-?\d+)?\s*:"


def _line(text: str, pattern: str, first: int = 1) -> int:
    """The first line from `first` on that matches, or 0."""
    lines = enumerate(text.split("\n"), 1)
    return next((number for number, line in lines if number >= first and re.search(pattern, line)), 0)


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
    return _error(name, text, _line(bare, rf"\b{named[1]}\b") if named else 0, message)
