"""A package's public functions, in the style of filippo.io/edwards25519."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..names import camel_case, check_distinct, words
from ..portable.syntax import passed_bits
from ..surface import Entry, Parameter, Surface, Type
from .syntax import GoSyntax

_NAMES = {
    "mul": "Multiply",
    "sqr": "Square",
    "sub": "Subtract",
    "neg": "Negate",
    "inv": "Invert",
    "cswap": "Swap",
    "from_bytes": "SetBytes",
    "from_bytes_be": "SetBytesBE",
    "from_wide_bytes": "SetWideBytes",
    "to_bytes": "Bytes",
    "to_bytes_be": "BytesBE",
    "decode": "SetBytes",
    "decode_any": "SetBytesAny",
    "encode": "Bytes",
    "neutral": "SetIdentity",
    "base": "SetGenerator",
    "scalarmult": "ScalarMult",
    "scalarmult_base": "ScalarBaseMult",
    "scalarmult_vartime": "VarTimeScalarMult",
}
_MULTIPLES = {
    "point_mul": "ScalarMult",
    "point_mul_base": "ScalarBaseMult",
    "point_mul2_vartime": "VarTimeDoubleScalarBaseMult",
}
# What every type has, and the methods to which `go vet` or `fmt` gives a meaning.
_TAKEN = words("""
    Set Zero As Error Format GobDecode GobEncode Is MarshalJSON MarshalXML ReadByte ReadFrom
    ReadRune Scan Seek String UnmarshalJSON UnmarshalXML UnreadByte UnreadRune Unwrap WriteByte
    WriteTo
""")
_SETS = "sets {} as follows, and returns it."
_local = GoSyntax(64).local


class Item(NamedTuple):
    name: str
    summary: str  # which follows its name
    contract: Sequence[str]  # as the header has it
    head: str
    body: Sequence[str]


def type_name(own: Type) -> str:
    name = camel_case(own.name)
    if own.kind == "level":
        return name + "Level" * (name in ("Element", "Size", "Backend"))
    return "Element" if own.name == "elem" else name


class Api:
    type_name = staticmethod(type_name)

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self.sizes = {camel_case(x.lower())[:-5] + "Size": y for x, y in surface.sizes.items()}
        self.backends = {
            camel_case(name).replace("Scalarmult", "ScalarMult"): choice
            for name, choice in surface.named_choices.items()
        }
        self.functions = [self._function(each) for each in surface.entries_of(None)]
        self.methods = {x: [*self._methods(x)] for x in surface.types}
        others = *map(type_name, surface.types), *self.sizes, *self.backends
        check_distinct([*(each.name for each in self.functions), *others], "Go")
        for each in self.methods.values():
            check_distinct((item.name for item in each), "Go")

    def _function(self, entry: Entry) -> Item:
        names, is_host = _names(entry), self.surface.is_host
        name = camel_case(entry.name) if is_host else _NAMES.get(entry.op, camel_case(entry.op))
        head, made = f"{name}({_parameters(names)})", _call(entry, names)
        if is_host:
            body = f"return int(int32({made}))" if entry.returns else made
            summary = "does as follows. The limbs must keep these bounds."
            return Item(name, summary, entry.comment, head + " int" * bool(entry.returns), [body])
        body = f"return ls_error({made})"
        return Item(
            name, "does as follows. An error stands for -1.", entry.comment, head + " error", [body]
        )

    def _methods(self, own: Type) -> Iterator[Item]:
        entries = self.surface.entries_of(own)
        taken = {
            *_TAKEN,
            *_NAMES.values(),
            *(camel_case(x.op) for x in entries if not x.is_formula),
        }
        for entry in entries:
            name = camel_case(entry.op)
            if entry.is_formula:
                yield _setting(entry, name + "Formula" * (name in taken))
            elif entry.name in _MULTIPLES:
                yield _setting(entry, _MULTIPLES[entry.name] + "Bytes")
                yield from self._with_scalars(entry, _MULTIPLES[entry.name])
            elif entry.op == "encode":
                yield from _encoding(entry, "Bytes", "0")
                yield from _encoding(entry, "BytesCompressed", "1")
            elif entry.parameters[0].passing == "bytes":
                yield from _encoding(entry, _NAMES[entry.op])
            elif _NAMES.get(entry.op, "").endswith(("Bytes", "BytesBE", "BytesAny")):
                yield _decoding(entry, _NAMES[entry.op])
            else:
                yield _setting(entry, _NAMES.get(entry.op, name))

    def _with_scalars(self, entry: Entry, name: str) -> Iterator[Item]:
        (_, receiver), *given = _names(entry).items()
        strings = {y: x.argument.words for x, y in given if x.passing == "bytes"}
        for own in (x for x in self.surface.types if x.name == "scalar"):
            if {*strings.values()} == {own.bytes} and self.surface.op(own, "to_bytes_be"):
                types = ", ".join(f"{y} *{'Scalar' if y in strings else 'Point'}" for _, y in given)
                passed = (
                    f"(*[{own.bytes}]byte)({y}.BytesBE())" if y in strings else y for _, y in given
                )
                head = f"({receiver} *Point) {name}({types}) *Point"
                body = [f"return {receiver}.{name}Bytes({', '.join(passed)})"]
                yield Item(name, _SETS.format(receiver), entry.comment, head, body)


def _setting(entry: Entry, name: str) -> Item:
    names, contract = _names(entry), entry.comment
    own, *others = entry.parameters
    receiver, made, summary = names[own], _call(entry, names), _SETS.format(names[own])
    if entry.op == "select" and not entry.is_formula:
        names[others[0]], names[others[1]] = names[others[1]], names[others[0]]
        made, others = _call(entry, names), [others[1], others[0], others[2]]
        contract = ["r = a if bit is 1, and b if it is 0"]
    result, body = _type(own), [made, *_marks(names), f"return {receiver}"]
    if entry.returns == "truth":
        result, body, summary = "int", [f"return int({made})"], "tells this."
    elif entry.returns:
        result, body = f"({result}, int)", [f"return {receiver}, int({made} + 1)"]
        summary += " With it comes 1 in place of 0, or 0 in place of -1."
    elif own.role == "inout":
        result, body, summary = "", [made], "does as follows."
    head = (
        f"({receiver} {_type(own)}) {name}({_parameters({x: names[x] for x in others})}) {result}"
    )
    return Item(name, summary, contract, head.rstrip(), [*_checks(names), *body])


def _decoding(entry: Entry, name: str) -> Item:
    names, (own, string, *_) = _names(entry), entry.parameters
    receiver, given, size = names[own], names[string], string.argument.words
    wrong = f"len({given}) != {size}"
    if string.passing == "slice":
        wrong = f"len({given}) == 0 || len({given}) > {size}"
    made = _call(entry, names | {own: "ls_made", string: f"&{given}[0]"}, length=given)
    body = [f"if {wrong} {{", "\treturn nil, ls_wrongLength", "}", f"var ls_made {_type(own)[1:]}"]
    body += [f"if {made} != 0 {{", "\treturn nil, ls_refused", "}"] if entry.returns else [made]
    body += [f"*{receiver} = ls_made", *_marks(names), f"return {receiver}, nil"]
    summary = f"{_SETS.format(receiver)} A wrong length, or -1, gives an error and changes nothing."
    head = f"({receiver} {_type(own)}) {name}({given} []byte) ({_type(own)}, error)"
    return Item(name, summary, entry.comment, head, body)


def _encoding(entry: Entry, name: str, flag: str = "") -> Iterator[Item]:
    """The first is short enough to be inlined, so its array can be on its caller's stack."""
    names, (string, own, *others) = _names(entry), entry.parameters
    out, size, inner = names[string], string.argument.words, f"ls_{name}"
    start = f"({names[own]} {_type(own)})"
    body = [f"var {out} [{size}]byte", f"return {names[own]}.{inner}(&{out})"]
    yield Item(name, f"returns {out}.", entry.comment, f"{start} {name}() []byte", body)
    made = _call(entry, names | dict.fromkeys(others, flag))
    body = [f"return {out}[:{made}]"] if entry.returns else [made, f"return {out}[:]"]
    yield Item(
        inner, "", (), f"{start} {inner}({out} *[{size}]byte) []byte", [*_checks(names), *body]
    )


def _names(entry: Entry) -> dict[Parameter, str]:
    return {each: _local(each.name) for each in entry.parameters}


def _type(parameter: Parameter) -> str:
    argument = parameter.argument
    if parameter.type:
        return f"*{type_name(parameter.type)}"
    word = f"{'' if min(argument.minimum) < 0 else 'u'}int{argument.word}".replace("uint8", "byte")
    if passed_bits(argument):
        return "int" if parameter.passing == "bit" else word
    return f"*[{argument.words}]{word}"


def _parameters(names: Mapping[Parameter, str]) -> str:
    return ", ".join(f"{y} {_type(x)}" for x, y in names.items() if x.passing != "ignored")


def _call(entry: Entry, values: Mapping[Parameter, str], length: str = "") -> str:
    def raw(parameter: Parameter) -> str:
        value, bits = values[parameter], passed_bits(parameter.argument)
        if parameter.passing == "ignored":
            return "nil"
        if bits:
            return f"uint{bits}({f'len({length})' if parameter.passing == 'length' else value})"
        return f"unsafe.Pointer({f'&{value}.words' if parameter.type else value})"

    return f"ls_call_{entry.name}({', '.join(map(raw, entry.parameters))})"


def _checks(names: Mapping[Parameter, str]) -> Iterator[str]:
    """Otherwise a kernel's result would be wrong."""
    for each, name in names.items():
        kind = each.type and each.role == "in" and each.type.kind
        if each.limit:
            yield f'ls_require({name} <= {each.limit}, "{each.name} is too large")'
        elif kind == "point":
            yield f'ls_require({name}.isSet, "a Point has no value until it is set")'
        elif kind == "integer":
            yield f'ls_require(!{name}.isProduct, "a product is too long for an operand")'
            yield from (f"if {name} == r {{", f"\tls_copy := *{name}", f"\t{name} = &ls_copy", "}")


def _marks(names: Mapping[Parameter, str]) -> Iterator[str]:
    flags = {"point": "isSet", "integer": "isProduct"}
    outputs = ((y, x.type.kind) for x, y in names.items() if x.type and x.role == "out")
    return (f"{name}.{flags[kind]} = true" for name, kind in outputs if kind in flags)
