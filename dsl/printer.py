"""From a derivation to text."""

import keyword
import math

from dsl.grammar import Symbol
from dsl.program import Leaf, Node, Tree

_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}", ",", ":", ";")
_INDENT = "  "


def one_line(tree: Tree, marked: bool = False) -> str:
    """With `marked`, each leaf names its terminal, as in `TEST[not x0]`."""
    if isinstance(tree, Leaf):
        text = tree.terminal.show(tree.value)
        return f"{tree.terminal.name}[{text}]" if marked else text
    text = ""
    for space, part in _parts(tree):
        text += space + (part if isinstance(part, str) else one_line(part, marked))
    return text


def layout(tree: Tree, width: float = math.inf, marked: bool = False) -> list[str]:
    """Lines of about `width` characters. A chain of one operator, or of `else if`, stays at one indent."""
    flat = one_line(tree, marked)
    if isinstance(tree, Leaf) or math.isinf(width) or (len(flat) <= width and not _branches(tree)):
        return [flat]
    lines, parts, broken = [""], _parts(tree), False
    children = [i for i, (_, part) in enumerate(parts) if not isinstance(part, str)]
    for i, (space, part) in enumerate(parts):
        if isinstance(part, str):
            if broken and part not in _CLOSERS:
                lines.append(part)
            else:
                lines[-1] += space + part
            broken = False
            continue
        first, *rest = layout(part, width - len(_INDENT) * (i != children[-1]), marked)
        chained = i == children[-1] and isinstance(part, Node) and part.alternative is tree.alternative
        if rest and _branches(tree) and not chained and i != children[0]:
            lines += [_INDENT + line for line in (first, *rest)]
        else:
            lines[-1] += space + first
            lines += rest if chained or len(parts) == 1 else [_INDENT + line for line in rest]
        broken = not (_branches(tree) and i == children[0])
    return lines


def _branches(tree: Node) -> bool:
    return tree.alternative.production.alias == "if" or (
        len(tree.alternative.production.symbols) == 1
        and any(isinstance(c, Node) and _branches(c) for c in tree.children)
    )


def _parts(tree: Node) -> list[tuple[str, str | Tree]]:
    """Each literal or child, with the space that goes before it."""
    children, symbols = iter(tree.children), tree.alternative.production.symbols
    return [
        (" " * (i > 0 and _spaced(symbols[i - 1], symbol)), symbol.text if symbol.literal else next(children))
        for i, symbol in enumerate(symbols)
    ]


def _spaced(left: Symbol, right: Symbol) -> bool:
    if (left.literal and left.text.endswith(_OPENERS)) or (right.literal and right.text in _CLOSERS):
        return False
    called = (
        left.literal and left.text.isidentifier() and not keyword.iskeyword(left.text) and left.text != "then"
    )
    return not (called and right.literal and right.text in ("(", "["))
