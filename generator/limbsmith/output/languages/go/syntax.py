"""Go's names, and its syntax for portable code, spaced as gofmt does."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

from ..names import words
from ..portable.expressions import Expression, Form, Infix, Let, call, names_in
from ..portable.syntax import Head, Syntax

# Its keywords, its own types and functions, and the packages that the code imports.
RESERVED_NAMES = words("""
    break case chan const continue default defer else fallthrough for func go goto if import
    interface map package range return select struct switch type var any append bool byte cap
    clear close comparable complex copy delete error false imag init int int8 int16 int32 int64
    iota len main make max min new nil panic print println real recover rune string true uint
    uint8 uint16 uint32 uint64 uintptr bits unsafe
""")
_SPECIAL_FOLDERS = "documentation", "internal", "testdata", "vendor"
_INFIXES = {"plus": "+", "minus": "-", "left": "<<"}
_FENCES = 256  # the length of `ls_never`
_RELATIONS = "==", "!=", "<", ">="


def package_name(name: str) -> str:
    name = name.lower().lstrip("_")
    is_taken = name in (*RESERVED_NAMES, *_SPECIAL_FOLDERS) or not name[:1].isalpha()
    return "field" * is_taken + name + "s" * name.endswith("_test")


def signature(head: Head) -> str:
    types = (f"{x} {f'uint{bits}' if bits else 'unsafe.Pointer'}" for x, bits in head.parameters)
    return f"func {head.name}({', '.join(types)})" + " uint32" * head.returns


class GoSyntax(Syntax):
    """A long function gets only the least helpers inlined, so most operations are spelled out."""

    reserved = RESERVED_NAMES
    indent, end, loop = "\t", "", "for"

    def __init__(self, word: int) -> None:
        super().__init__(word)
        self._pairs = _Pairs(self)

    def show(self, expression: Expression, *, is_tight: bool = False) -> str:
        match expression:
            case int():
                return str(expression) if expression < 4096 else hex(expression)
            case Form(pattern, parts, is_list):
                return pattern.format(*(self.show(x, is_tight=is_tight or is_list) for x in parts))
            case Infix(operator, left, right):
                texts = (
                    f"({self.show(x, is_tight=is_tight)})"
                    if isinstance(x, Infix)
                    else self.show(x, is_tight=True)
                    for x in (left, right)
                )
                is_spaced = operator in _RELATIONS or not is_tight
                return (f" {operator} " if is_spaced else operator).join(texts)
        return expression

    def helper(self, name: str, *operands: Expression) -> Expression:
        x, *others = operands
        # Go refuses a constant that wraps around, and gives a shifted one the type of its use.
        is_constant = not any(name for each in others for name in names_in(each))
        if isinstance(x, int) and (is_constant or name in ("left", ">>")):
            x = call("ls_word", x)
        match name:
            case "hide":
                return x
            case "shift_signed":
                return self.cast(Infix(">>", call(f"int{self.word}", x), *others), self.word)
            case "low" | "high" | "shift":
                bits = others[0] if others else 32 * (name == "high")
                return self.cast(Infix(">>", x, bits) if bits else x, 32)
            case "widen":
                return self.cast(x, 64)
            case "pair":
                return Infix("|", self.cast(x, 64), Infix("<<", self.cast(others[0], 64), 32))
            case "add" | "subtract":
                return Infix("+-"[name == "subtract"], x, *others)
            case "multiply":
                return Infix("*", self.cast(x, 64), self.cast(others[0], 64))
            case "multiply_signed":
                excess = Infix("<<", self.cast(self.excess(x, *others), 64), 32)
                return Infix("-", self.helper("multiply", x, *others), excess)
        return super().helper(_INFIXES.get(name, name), x, *others)

    def excess(self, x: Expression, y: Expression) -> Expression:
        """Of an unsigned product's high word over the signed one's."""
        signs = (self.helper("shift_signed", each, self.word - 1) for each in (x, y))
        return Infix("+", *(Infix("&", *each) for each in zip(signs, (y, x), strict=True)))

    def define(self, name: str, helper: str, operands: Sequence[Expression]) -> Expression:
        in_pairs = self._pairs.define(name, helper, operands) if self.word == 64 else None
        return super().define(name, helper, operands) if in_pairs is None else in_pairs

    def cast(self, value: Expression, bits: int, *, signed_from: int = 0) -> Expression:
        return call(f"uint{bits}", call(f"int{signed_from}", value) if signed_from else value)

    def pointer(self, base: Expression, offset: Expression) -> Expression:
        return call("unsafe.Add", base, offset) if offset else base

    def as_offset(self, index: Expression) -> Expression:
        return call("uintptr", index)

    def address(self, constant: str) -> Expression:
        return call("unsafe.Pointer", f"&{constant}")

    def load(self, pointer: Expression, bits: int) -> Expression:
        return call(f"*(*uint{bits})", pointer)

    def store(self, pointer: Expression, bits: int, value: Expression) -> Expression:
        return Form("{} = {}", (self.load(pointer, bits), value))

    def sized(self, helper: str, size: int, *arguments: Expression) -> Expression:
        place = f"*(*[{size}]byte)({{}})"
        if helper == "ls_clear":
            return Form(f"{place} = [{size}]byte{{{{}}}}", arguments)
        if helper == "ls_copy":
            return Form(f"{place} = {place}", arguments)
        return call(helper, *arguments, size)

    def straight_line(self, statements: Sequence[Let]) -> Iterator[str]:
        for names, value in statements:
            yield f"{', '.join(names)} := " * bool(names) + self.show(value)

    def variable(self, name: str, value: Expression) -> str:
        return f"var {name} uint{self.word}" + f" = {self.show(value)}" * bool(value)

    def buffer(self, name: str, size: int) -> Iterator[str]:
        yield f"{name} := unsafe.Pointer(new([{-(-size // 8)}]uint64))"

    def assign_pair(self, low: str, high: str, value: Expression) -> str:
        return f"{low}, {high} = {self.show(value)}"

    def function(self, head: Head, body: Iterable[str]) -> str:
        self._pairs = _Pairs(self)
        return "\n".join([f"{signature(head)} {{", *(self.indent + x for x in body), "}"])

    def guard(self, head: Head, work: str, depths: Sequence[int]) -> str:
        """A stack that grows leaves a copy of its secrets behind, so it is made to grow first."""
        wipe, arguments = f"{work}_wipe", ", ".join(name for name, _ in head.parameters)
        body = [f"{wipe}()", f"{'ls_status := ' * head.returns}{work}({arguments})", f"{wipe}()"]
        zeros = f"ls_keep(unsafe.Pointer(new([{depths[1] // 8 + 32}]uint64)))"
        wiping = "//go:noinline\n" + self.function(Head(wipe, (), returns=False), [zeros])
        return f"{self.function(head, [*body, *['return ls_status'] * head.returns])}\n\n{wiping}"


class _Pairs:
    """Go has no integer of 128 bits. Its compiler keeps a carry in the flags if it sees a chain."""

    def __init__(self, syntax: GoSyntax) -> None:
        self._to = syntax
        self._halves: dict[Expression, tuple[Expression, Expression]] = {}
        # Of a sum or a difference of two words, which may yet take a carry.
        self._terms: dict[tuple[str, Expression], tuple[Expression, Expression]] = {}
        self._carries: set[Expression] = set()
        self._fences = count()
        self._borrows: dict[Expression, str] = {}  # by the high word, which is its negative

    def define(self, name: str, helper: str, operands: Sequence[Expression]) -> Expression | None:
        to, (x, *others), low, high = self._to, operands, f"ls_{name}l", f"ls_{name}h"
        match helper:
            case "low" | "high":
                return self._halves[x][helper == "high"]
            case "&" if x in self._borrows and others == [1]:
                return self._borrows[x]
            case "shift":
                (first, second), bits = self._halves[x], others[0]
                assert isinstance(bits, int)
                parts = to.helper(">>", first, bits), to.helper("left", second, 64 - bits)
                return to.named(name, Infix("|", *parts))
            case "widen" | "pair":
                self._halves[name] = x, others[0] if others else 0
            case "multiply" | "carryless":
                to.emit((high, low), call(f"ls_{helper}", *operands))
                self._halves[name] = low, high
            case "multiply_signed":
                to.emit((high, low), call("ls_multiply", *operands))
                signed = to.named(f"ls_{name}s", Infix("-", high, to.excess(*operands)))
                self._halves[name] = low, signed
            case "add" | "subtract":
                self._chain(name, "bits.Add64" if helper == "add" else "bits.Sub64", x, others[0])
            case _:
                return None
        return name

    def _fence(self, value: str) -> None:
        """Within a block the compiler puts off every sum, and keeps the products in memory."""
        never = f"ls_never[{next(self._fences) % _FENCES}]"
        self._to.emit((), Form(f"if {never} {{{{\n\t\tpanic({{}})\n\t}}}}", (value,)))

    def _chain(self, name: str, step: str, left: Expression, right: Expression) -> None:
        to, low, high, carry = self._to, f"ls_{name}l", f"ls_{name}h", f"ls_{name}c"
        (x, x_high), (y, y_high) = self._halves[left], self._halves[right]
        self._halves[name] = low, high
        if (step, left) in self._terms and y in self._carries and not y_high:
            to.emit((low, carry), call(step, *self._terms[step, left], y))
        elif x_high or y_high:
            to.emit((low, carry), call(step, x, y, 0))
            to.emit((high, "_"), call(step, x_high, y_high, carry))
            self._fence(high)
            return
        else:
            to.emit((low, carry), call(step, x, y, 0))
            self._terms[step, name] = x, y
        self._carries.add(carry)
        if step == "bits.Add64":
            self._halves[name] = low, carry
        else:
            self._borrows[to.named(high, Infix("-", 0, carry))] = carry
