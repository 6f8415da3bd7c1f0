"""Spells a field's interface in Rust."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..ir.contract import Argument, Contract
from . import c_text, comments, curves
from .library import Library

_NEVER_RAW = ("self", "Self", "super", "crate", "_")
_KEYWORDS = re.compile(
    """abstract|as|async|await|become|box|break|const|continue|do|dyn|else|enum|extern|false|final
    |fn|for|gen|if|impl|in|let|loop|macro|match|mod|move|mut|override|priv|pub|ref|return|static
    |struct|trait|true|try|type|typeof|unsafe|unsized|use|virtual|where|while|yield""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Binding:
    name: str  # within its module
    symbol: str
    contract: Contract  # of any one back end, for the arguments
    comment: list[str]  # what the header says of it

    @property
    def leaks(self) -> bool:
        return any(comments.LEAKS.removesuffix(".") in line for line in self.comment)


def name(text: str) -> str:
    if text in _NEVER_RAW:
        return text + "_"
    return "r#" + text if _KEYWORDS.fullmatch(text) else text


def bindings(library: Library) -> list[Binding]:
    """One for each public function."""
    functions = library.implementations[-1].functions
    if library.description.host:
        return [
            Binding(name(symbol), symbol, each.contract, comments.host_contract(library, symbol))
            for symbol, each in library.host_functions().items()
        ]

    def bind(symbol: str, contract: Contract, comment: list[str]) -> Binding:
        return Binding(name(symbol.removeprefix(library.name + "_")), symbol, contract, comment)

    found = [
        bind(symbol, functions[op].contract, comments.api_contract(library, op))
        for op, symbol in library.api.items()
    ]
    for op in () if library.description.tower else curves.whole_ops(library):
        contract = library.operation(op).contract
        found.append(bind(f"{library.name}_{op}", contract, curves.meaning(library, op)))
    return found


def element_words(library: Library) -> int:
    return max(-(-word * count // 64) for word, count in c_text.union_members(library).items())


def signature(library: Library, function_name: str, contract: Contract) -> str:
    parameters = ", ".join(f"{name(x.name)}: {_type(library, x)}" for x in contract.arguments)
    return f"fn {function_name}({parameters})" + " -> i32" * contract.returns_int


def _type(library: Library, argument: Argument) -> str:
    if argument.type == "ignored":
        return "*const core::ffi::c_void"
    word = f"{'i' if min(argument.minimum) < 0 else 'u'}{argument.word}"
    if argument.type in ("uint32", "word"):
        return word
    is_opaque = argument.type == "element" and not library.description.host
    reference = "&" if argument.role == "in" else "&mut "
    return reference + ("Elem" if is_opaque else f"[{word}; {argument.words}]")
