"""Parsing and checking a decomposition such as `tmvp3(schoolbook)`."""

from __future__ import annotations

from collections.abc import Mapping

from ..errors import InputError
from .methods import METHODS, find_method
from .model import Decomposition, Rule
from .names import unknown
from .tokens import END, Tokens, plain
from .toom import TOOM, read_point, starts_point, toom_name, toom_rule, with_points_as_numbers

_HINT = "Write rule, rule(child) or rule(child, child, ...) with one child per product."


def parse_decomposition(text: str, *, polynomial_points: bool = False) -> Decomposition:
    """The tree, with names in lower case. They are not looked up yet."""
    text = plain(text).lower()
    tokens = Tokens(with_points_as_numbers(text) if polynomial_points else text)
    tree = _parse(tokens)
    tokens.expect(END, _HINT)
    return tree


def _parse(tokens: Tokens) -> Decomposition:
    if not tokens.peek().isidentifier():
        raise tokens.unexpected("a rule's name", _HINT)
    name = tokens.take()
    while tokens.accept("-"):  # granger-scott
        name += f"_{tokens.take()}"
    children = []
    is_open = bool(tokens.accept("("))
    if name == TOOM:
        name, is_open = _parse_points(tokens)
    if is_open:
        with tokens.nested():
            while tokens.peek() != ")":
                children.append(_parse(tokens))
                if not tokens.accept(","):
                    break
        tokens.expect(")", _HINT)
    return Decomposition(name, tuple(children))


def _parse_points(tokens: Tokens) -> tuple[str, bool]:
    """The rule's name, and whether children follow, in the same brackets or in their own."""
    points = []
    while starts_point(tokens.peek()):
        points.append(read_point(tokens))
        if not tokens.accept(","):
            break
    return toom_name(points), not tokens.accept(")") or bool(tokens.accept("("))


def derived_rules(tree: Decomposition) -> dict[str, Rule]:
    rules = {tree.name: toom_rule(tree.name)} if tree.name.startswith(TOOM + "(") else {}
    for child in tree.children:
        rules |= derived_rules(child)
    return rules


def check_decomposition(tree: Decomposition, rules: Mapping[str, Rule], *, squaring: bool) -> None:
    if rule := rules.get(tree.name):
        counts = tuple(sorted({0, 1, rule.products}))
        if rule.kind == "square" and not squaring:
            cause = f"{tree.name} is a squaring rule, and cannot multiply two operands"
            raise InputError(cause, hint="Use it under [sqr].")
    elif method := find_method(tree.name):
        counts = method.children
    else:
        methods = [name + "1" * method.numbered for name, method in METHODS.items()]
        raise unknown("rule", tree.name, [*methods, *rules])
    if len(tree.children) not in counts:
        *others, last = map(str, counts)
        allowed = f"{', '.join(others)} or {last}" if others else last
        noun = "child" if last == "1" else "children"
        cause = f"{tree.name} takes {allowed} {noun}, not {len(tree.children)}"
        raise InputError(cause, hint=_HINT)
    for child in tree.children:
        check_decomposition(child, rules, squaring=squaring)
