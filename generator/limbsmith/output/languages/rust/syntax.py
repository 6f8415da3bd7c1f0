"""Rust's names, and its syntax for portable code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from textwrap import wrap

from ....codegen.targets.c.variables import Variables, marked
from ..names import words
from ..portable.expressions import Expression, Form, Infix, Let, call
from ..portable.syntax import Head, Syntax

_NEVER_RAW = "self", "Self", "super", "crate", "_"
_KEYWORDS = words("""
    abstract as async await become box break const continue do dyn else enum extern false final
    fn for gen if impl in let loop macro match mod move mut override priv pub ref return static
    struct trait true try type typeof unsafe unsized use virtual where while yield
""")
# Cargo's own folders, Rust's own crates, and this one's dependencies.
_TAKEN_CRATES = words("""
    alloc build core deps examples incremental proc_macro std subtle test zeroize
""")


def identifier(name: str) -> str:
    if name in _NEVER_RAW:
        return name + "_"
    return "r#" + name if name in _KEYWORDS else name


def crate_name(name: str) -> str:
    return name.lower() + "_" * (name.lower() in (*_NEVER_RAW, *_TAKEN_CRATES))


class RustSyntax(Syntax):
    reserved = _KEYWORDS.union(_NEVER_RAW)
    indent, end, loop = "    ", ";", "loop"

    def show(self, expression: Expression) -> str:
        match expression:
            case int():
                suffix = f"_u{self.word}" * (expression >= 1 << 31)
                return str(expression) if expression < 4096 else f"{expression:#x}{suffix}"
            case Form(pattern, parts):
                return pattern.format(*map(self.show, parts))
            case Infix(operator, left, right):
                sides = left, right
                texts = (
                    f"({self.show(x)})" if isinstance(x, Infix) else self.show(x) for x in sides
                )
                return f" {operator} ".join(texts)
        return expression

    def cast(self, value: Expression, bits: int, *, signed_from: int = 0) -> Expression:
        signed = Infix("as", value, f"i{signed_from}") if signed_from else value
        return Infix("as", signed, f"u{bits}")

    def pointer(self, base: Expression, offset: Expression) -> Expression:
        return Form("{}.add({})", (base, offset)) if offset else base

    def as_offset(self, index: Expression) -> Expression:
        return Infix("as", index, "usize")

    def address(self, constant: str) -> Expression:
        return call("ls_table", f"&{constant}")

    def load(self, pointer: Expression, bits: int) -> Expression:
        return call(f"ls_load::<u{bits}>", pointer)

    def store(self, pointer: Expression, bits: int, value: Expression) -> Expression:
        return call(f"ls_store::<u{bits}>", pointer, value)

    def sized(self, helper: str, size: int, *arguments: Expression) -> Expression:
        return call(f"{helper}::<{size}>", *arguments)

    def named(self, name: str, value: Expression) -> Expression:
        return super().named(marked(name), value)

    def straight_line(self, statements: Sequence[Let]) -> Iterator[str]:
        """Each `let` opens a scope, and some thousands of them overflow the stack of rustc."""
        variables = Variables("")
        lines = variables.assign(
            [" = ".join((*names, self.show(value))) + ";" for names, value in statements]
        )
        for letter, bits in (("s", self.word), ("d", 2 * self.word)):
            if names := [f"mut {name}" for name in variables.declared(letter)]:
                declaration = f"let [{', '.join(names)}]: [u{bits}; {len(names)}];"
                yield from wrap(declaration, 96, subsequent_indent=self.indent)
        yield from lines

    def variable(self, name: str, value: Expression) -> str:
        return f"let mut {name}: u{self.word} = {self.show(value)};"

    def buffer(self, name: str, size: int) -> Iterator[str]:
        yield f"let mut {name} = [0u64; {-(-size // 8)}];"
        yield f"let {name} = {name}.as_mut_ptr().cast::<u8>();"

    def assign_pair(self, low: str, high: str, value: Expression) -> str:
        return f"({low}, {high}) = {self.show(value)};"

    def function(self, head: Head, body: Iterable[str]) -> str:
        lines = (self.indent + line for line in body)
        start = f"#[inline(never)]\npub unsafe fn {signature(head)} {{"
        return "\n".join([start, *lines, "}"])

    def guard(self, head: Head, work: str, depths: Sequence[int]) -> str:
        arguments = ", ".join(name for name, _ in head.parameters)
        return self.function(head, [f"{wiped(depths)}(|| {work}({arguments}))"])


def wiped(depths: Sequence[int]) -> str:
    """The function that runs a closure, and then overwrites its stack."""
    optimised, plain, wide = depths
    depth = f"crate::ls_support::depth({optimised}, {plain + wide})"
    return f"crate::ls_support::wiped::<{{ {depth} }}, _>"


def signature(head: Head) -> str:
    parameters = (f"{name}: {f'u{bits}' if bits else '*mut u8'}" for name, bits in head.parameters)
    return f"{head.name}({', '.join(parameters)})" + " -> u32" * head.returns
