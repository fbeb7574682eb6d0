"""The grammar of formulas. A formula is parsed into a tree of a few kinds of node, and is never run as code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from climgui.core.durations import parse_duration
from climgui.core.errors import ClimguiError

MOST_CHARACTERS, MOST_DEPTH = 4000, 60

NodeKind = Literal["number", "duration", "text", "name", "list", "operator", "call", "keyword"]

_TOKEN = re.compile(
    r"""\s*(?:
      (?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.]))
    | (?P<word>[\w.]+)
    | `(?P<quoted>[^`]+)`
    | ["“](?P<text>[^"”]*)["”] | '(?P<single>[^']*)'
    | (?P<sign>\*\*|[<>=!]=|[-+*/%^<>=()\[\],−×≤≥≠])
    | (?P<other>\S))""",
    re.VERBOSE,
)
_SAME_SIGN = {"^": "**", "−": "-", "×": "*", "≤": "<=", "≥": ">=", "≠": "!="}
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
_BINDING = {"or": 1, "and": 2, **dict.fromkeys(COMPARISONS, 4), "+": 5, "-": 5, "*": 6, "/": 6, "%": 6, "**": 8}
_PREFIX_BINDING = {"not": 3, "-": 7, "+": 7}
_ADVICE = {
    "&": "Write and.",
    "|": "Write or.",
    "!": "Write not.",
    "=": "To compare, write ==.",
    "`": "Close the name with a second backquote.",
    '"': "Close the text with a second quotation mark.",
    ",": "Write decimals with a point.",
}


class FormulaError(ClimguiError):
    """`place` is the character of `formula` at fault, counted from 0, for an editor to mark."""

    formula, place = "", 0


@dataclass(frozen=True)
class FormulaNode:
    kind: NodeKind
    place: int
    word: str = ""  # a name, a text, an operator, a function or a keyword
    number: float = 0  # seconds for a duration
    parts: tuple[FormulaNode, ...] = ()
    depth: int = 0

    def walk(self) -> Iterator[FormulaNode]:
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass(frozen=True)
class Formula:
    """A parsed formula. `option` is the one that it was given under, which its refusals carry."""

    text: str
    option: str
    tree: FormulaNode

    @property
    def names(self) -> tuple[str, ...]:
        """The variables and calendar names that it uses, in order."""
        return tuple(dict.fromkeys(node.word for node in self.tree.walk() if node.kind == "name"))

    def refusal(self, node: FormulaNode, problem: str) -> FormulaError:
        return _refusal(self.text, self.option, node.place, problem)


def parse_formula(text: str, option: str = "derive") -> Formula:
    if len(text) > MOST_CHARACTERS:
        raise ClimguiError(
            f"A formula has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}. Split it into several.",
            option,
        )
    return Formula(text, option, _FormulaParser(text, option).whole())


def name_and_units(head: str) -> tuple[str, str | None]:
    """From the `NAME (UNITS)` before a definition's equals sign. The units are `None` where there are no brackets."""
    match = re.fullmatch(r"\s*(`[^`]+`|[^(]+?)\s*\((.*)\)\s*", head)
    name, units = (match[1], match[2].strip()) if match else (head.strip(), None)
    return name.strip("`"), units


def as_written(name: str) -> str:
    """A variable's name as a formula takes it, in backquotes where it needs them."""
    return name if re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in ("and", "or", "not") else f"`{name}`"


def _refusal(text: str, option: str, place: int, problem: str) -> FormulaError:
    start = max(place - 40, 0)
    before, after = "…" if start else "", "…" if len(text) > place + 30 else ""
    error = FormulaError(f"In “{before}{text[start:place]}▸{text[place : place + 30]}{after}”: {problem}", option)
    error.formula, error.place = text, place
    return error


class _Token(NamedTuple):
    kind: str  # a kind of node, "sign", "other" or "end"
    word: str
    place: int


def _tokens(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        kind = str(match.lastgroup)
        word, place = match[kind], match.end() - len(match[0].lstrip())
        if kind == "sign" or (kind == "word" and word.lower() in ("and", "or", "not")):
            yield _Token("sign", _SAME_SIGN.get(word, word.lower()), place)
        elif kind == "word":
            yield _Token("duration" if re.fullmatch(r"\d+(\.\d+)?(s|min|h|d|w)", word) else "name", word, place)
        else:
            yield _Token({"quoted": "name", "single": "text"}.get(kind, kind), word, place)
    yield _Token("end", "", len(text))


class _FormulaParser:
    """By precedence climbing."""

    def __init__(self, text: str, option: str) -> None:
        self._text, self._option = text, option
        self._tokens, self._nesting = list(_tokens(text))[::-1], 0

    def whole(self) -> FormulaNode:
        tree = self._expression()
        if self._tokens[-1].kind != "end":
            raise self._unexpected("an operator")
        return tree

    def _expression(self, least_binding: int = 0) -> FormulaNode:
        self._nesting += 1
        self._check_depth(self._nesting, self._tokens[-1].place)
        left, compared = self._operand(), None
        while (token := self._tokens[-1]).kind == "sign" and _BINDING.get(token.word, 0) > least_binding:
            self._tokens.pop()
            right = self._expression(_BINDING[token.word] - (2 if token.word == "**" else 0))
            if compared and token.word in COMPARISONS:  # 1 < x < 2
                both = (left, self._node("operator", token, compared, right))
                left = self._node("operator", token._replace(word="and"), *both)
            else:
                left = self._node("operator", token, left, right)
            compared = right if token.word in COMPARISONS else None
        self._nesting -= 1
        return left

    def _operand(self) -> FormulaNode:
        token = self._tokens[-1]
        if self._takes("("):
            inner = self._expression()
            self._expect(")")
            return inner
        if self._takes("["):
            return self._node("list", token, *self._items("]"))
        if token.word in _PREFIX_BINDING and self._takes(token.word):
            return self._node("operator", token, self._expression(_PREFIX_BINDING[token.word]))
        if token.kind not in ("number", "duration", "text", "name"):
            raise self._unexpected("a number or a name")
        self._tokens.pop()
        if token.kind == "number":
            return FormulaNode("number", token.place, token.word, float(token.word))
        if token.kind == "duration":
            return FormulaNode("duration", token.place, token.word, parse_duration(token.word))
        if token.kind == "name" and self._takes("("):
            return self._node("call", token, *self._items(")"))
        return FormulaNode("name" if token.kind == "name" else "text", token.place, token.word)

    def _items(self, closing: str) -> Iterator[FormulaNode]:
        while not self._takes(closing):
            token = self._tokens[-1]
            if token.kind in ("name", "text") and self._tokens[-2][:2] == ("sign", "="):
                del self._tokens[-2:]
                yield self._node("keyword", token, self._expression())
            else:
                yield self._expression()
            if not self._takes(","):
                self._expect(closing)
                return

    def _node(self, kind: NodeKind, token: _Token, *parts: FormulaNode) -> FormulaNode:
        depth = 1 + max((part.depth for part in parts), default=0)
        self._check_depth(depth, token.place)
        return FormulaNode(kind, token.place, token.word, parts=parts, depth=depth)

    def _check_depth(self, depth: int, place: int) -> None:
        if depth > MOST_DEPTH:
            problem = f"the formula is more than {MOST_DEPTH} levels deep. Split it into several."
            raise _refusal(self._text, self._option, place, problem)

    def _takes(self, sign: str) -> bool:
        return self._tokens[-1][:2] == ("sign", sign) and bool(self._tokens.pop())

    def _expect(self, sign: str) -> None:
        if not self._takes(sign):
            raise self._unexpected(f"“{sign}”")

    def _unexpected(self, wanted: str) -> FormulaError:
        token = self._tokens[-1]
        found = "the formula ends" if token.kind == "end" else f"“{token.word}” stands"
        advice = (
            "Put a name with spaces or signs in backquotes." if token.kind == "name" else _ADVICE.get(token.word, "")
        )
        return _refusal(self._text, self._option, token.place, f"{found} where {wanted} is due. {advice}".rstrip())
