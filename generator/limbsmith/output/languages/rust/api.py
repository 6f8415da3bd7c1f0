"""A module's public functions: in place as in C, as methods, and on many elements."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ... import batches, guards
from ...library import Function
from ..names import camel_case, check_distinct
from ..portable.syntax import passed_bits, positional_head
from ..surface import Choice, Entry, Parameter, Surface, Type
from .syntax import RustSyntax, identifier, signature, wiped

OPERATORS = {"add": "Add", "sub": "Sub", "mul": "Mul", "neg": "Neg"}
_TAKEN_TYPES = ("Elem", "ElemX8", "Self", "Option", "Default", "From", "PartialEq", "Eq", "Copy")
_ALIGNMENT = 64  # of an element
_local = RustSyntax(64).local


class Item(NamedTuple):
    name: str
    head: str  # from its visibility to its brace
    body: Sequence[str]
    contract: Sequence[str] = ()  # as the header has it
    remark: str = ""


def type_name(own: Type) -> str:
    name = camel_case(own.name)
    return name + "Level" * (own.kind == "level" and name in _TAKEN_TYPES)


class Api:
    type_name = staticmethod(type_name)

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        ranked = [] if surface.is_host else batches.worthwhile(surface.library)
        self.lanes = Choice("lanes", ranked, in_mode=True)
        self.groups = [each for each in surface.types if each.kind == "field"]
        self.functions = [x for each in surface.entries for x in self._functions(each)]
        self.methods = {x: [*self._methods(x)] for x in surface.types}
        types = [*map(type_name, surface.types), *(f"{type_name(x)}X8" for x in self.groups)]
        groups = (f"{x.name}_x8_backend".removeprefix("elem_") for x in self.groups)
        others = *types, *surface.sizes, *surface.named_choices, *groups
        check_distinct([*(each.name for each in self.functions), *others], "Rust")
        for each in self.methods.values():
            check_distinct((item.name for item in each), "Rust")

    def in_lanes(self, entry: Entry, target: str) -> dict[str, Function]:
        """Its kernel on each of the target's back ends for groups, by their names."""
        key, chosen = entry.key, {each.backend for each in self.lanes.on(target)}
        able = (x for x in self.lanes.ranked if x.build.backend in chosen and key in x.functions)
        is_ours = entry.owner in self.groups[:1]
        return {x.build.backend.name: x.functions[key] for x in able if is_ours}

    def in_lanes_on(self, target: str) -> list[Function]:
        return [x for each in self.surface.entries for x in self.in_lanes(each, target).values()]

    def has_lanes(self, entry: Entry) -> bool:
        return any(self.in_lanes(entry, x) for x in self.surface.library.by_platform())

    def group_words(self, own: Type) -> int:
        members = batches.group_members(own.library)
        return max([8 * own.words, *(-(-word * count // 64) for word, count in members.items())])

    @staticmethod
    def raw_signature(name: str, function: Function) -> str:
        return signature(positional_head(name, function.contract))

    def _functions(self, entry: Entry) -> Iterator[Item]:
        owner = entry.owner
        if (
            self.surface.is_host
            or not owner
            or owner.name == "elem"
            or (owner.kind != "point" and not entry.returns)
        ):
            yield self._in_place(entry)
        if not owner and not self.surface.is_host:
            yield self._returning(entry, f"checked_{entry.name}")
        if owner in self.groups:
            yield from (self._on_slices(entry), self._on_groups(entry))

    def _methods(self, own: Type) -> Iterator[Item]:
        for entry in self.surface.entries_of(own):
            if entry.is_formula or entry.op not in OPERATORS:
                yield self._returning(entry, entry.op)
                continue
            item = self._returning(entry, f"ls_{entry.op}")
            yield item._replace(head=item.head.replace("pub fn", "fn"), contract=(), remark="")
            if [x.type for x in entry.parameters] == [own] * 3:
                made = f"ls_calls::call_{entry.name}(r, r, ls::input(b))"
                body = ["let r = ls::output(self);", f"unsafe {{ {made} }};"]
                body = ["*self = self.ls_mul(b);"] if own.kind == "integer" else body
                yield Item(
                    f"{item.name}_assign", f"fn {item.name}_assign(&mut self, b: &Self)", body
                )

    def _in_place(self, entry: Entry) -> Item:
        name, is_host = identifier(entry.name), self.surface.is_host
        names = {x: _local(x.name) for x in entry.parameters}
        parameters = ", ".join(f"{y}: {_type(x)}" for x, y in names.items())
        start = 'pub unsafe extern "C" fn' if is_host else "pub fn"
        head = f"{start} {name}({parameters})" + " -> i32" * bool(entry.returns)
        made = _call(entry, names)
        body = [
            *_checks(names),
            f"unsafe {{ {made} as i32 }}" if entry.returns else f"unsafe {{ {made} }};",
        ]
        body += _marks(names)
        if is_host:
            head = f'#[export_name = "{entry.name}"]\n{head}'
            return Item(
                name, head, body, entry.comment, "# Safety\n\nThe limbs must keep these bounds."
            )
        return Item(name, head, body, entry.comment, _panics(entry))

    def _returning(self, entry: Entry, name: str) -> Item:
        """Its outputs are returned, and its first input of the owner's type is `self`."""
        given = [x for x in entry.parameters if x.role != "out" and x.passing != "length"]
        outputs = [x for x in entry.parameters if x.role == "out"]
        own = next((x for x in given if x.type and x.type is entry.owner), None)
        names = {x: "self" if x is own else _local(x.name) for x in entry.parameters}
        parameters = ["&self" if own.role == "in" else "&mut self"] if own else []
        parameters += (
            f"{names[x]}: {'bool' if x.passing == 'bit' else _type(x)}"
            for x in given
            if x is not own
        )
        body = [*_checks(names), *(f"let mut {names[x]} = {_blank(x)};" for x in outputs)]
        passed = names | {x: f"&mut {names[x]}" for x in outputs}
        passed |= {x: f"{names[x]}.into()" for x in given if x.passing == "bit"}
        body.append(
            "let ls_status = " * bool(entry.returns) + f"unsafe {{ {_call(entry, passed)} }};"
        )
        value, result = _tuple([names[x] for x in outputs]), _tuple([*map(_value_type, outputs)])
        remark = _panics(entry)
        if entry.returns == "length":
            value = f"crate::Encoded {{ bytes: {value}, length: ls_status as usize }}"
            result = f"crate::Encoded<{outputs[0].argument.words}>"
        elif entry.returns == "status" and outputs:
            value, result = f"(ls_status == 0).then_some({value})", f"Option<{result}>"
            remark = "`None` stands for -1."
        elif entry.returns:
            wanted = int(entry.returns == "truth")
            value, result, remark = f"ls_status == {wanted}", "bool", f"`true` stands for {wanted}."
        head = f"pub fn {identifier(name)}({', '.join(parameters)})" + f" -> {result}" * bool(
            result
        )
        body += [*_marks(names), *[value] * bool(value)]
        return Item(
            identifier(name), "#[must_use]\n" * bool(result) + head, body, entry.comment, remark
        )

    def _on_slices(self, entry: Entry) -> Item:
        names = {x: _local(x.name) for x in entry.parameters}
        arrays = {y: f"[{_value_type(x)}]" for x, y in names.items() if not passed_bits(x.argument)}
        parameters = ["ls_results: &mut [bool]"] * bool(entry.returns)
        parameters += (f"{y}: {_type(x, arrays.get(y))}" for x, y in names.items())
        first, *others = [*arrays, *["ls_results"] * bool(entry.returns)]
        body = [*_checks(names), *(f"assert_eq!({x}.len(), {first}.len());" for x in others)]
        items = {x: f"{_reference(x)}{y}[ls_at]" if y in arrays else y for x, y in names.items()}
        made = f"unsafe {{ {_call(entry, items)} }}"
        if entry.returns:
            made = f"ls_results[ls_at] = {made} == {int(entry.returns == 'truth')}"
        body += [f"for ls_at in 0..{first}.len() {{", f"    {made};", "}"]
        name = f"{entry.name}_batch"
        remark = "On each element of slices, which must be equally long." + _result_remark(entry)
        return Item(name, f"pub fn {name}({', '.join(parameters)})", body, entry.comment, remark)

    def _on_groups(self, entry: Entry) -> Item:
        assert entry.owner
        names, group = {x: _local(x.name) for x in entry.parameters}, f"{type_name(entry.owner)}X8"
        kinds = {"typed": group}
        parameters = ["ls_results: &mut [bool; 8]"] * bool(entry.returns)
        parameters += (
            f"{y}: {_type(x, kinds.get(x.passing, f'[{_value_type(x)}; 8]'))}"
            for x, y in names.items()
        )
        body = [*_checks(names)]
        if self.has_lanes(entry):
            made = _call(entry, names).replace("call_", "in_lanes_", 1)
            body += [f"if unsafe {{ {made} }} {{", "    return;", "}"]
        typed = {x: f"ls_{at}" for at, x in enumerate(names) if x.type}
        blank = f"[{type_name(entry.owner)}::LS_BLANK; 8]"
        starts = {x: blank if x.role == "out" else f"{names[x]}.to_array()" for x in typed}
        steps = [f"let {'mut ' * (x.role != 'in')}{y} = {starts[x]};" for x, y in typed.items()]
        passed = (f"{_reference(x)}{typed[x]}" if x.type else y for x, y in names.items())
        results = "ls_results, " * bool(entry.returns)
        steps.append(f"self::{entry.name}_batch({results}{', '.join(passed)});")
        steps += (f"*{names[x]} = {group}::from(&{y});" for x, y in typed.items() if x.role != "in")
        copies = 2 * 8 * (8 * entry.owner.words + _ALIGNMENT) * len(typed)
        depths = [copies + x for x in guards.of_group(entry.owner.library, "", entry.key).depths]
        body += [f"{wiped(depths)}(|| {{", *(f"    {x}" for x in steps), "});"]
        name, remark = f"{entry.name}_x8", "On each of eight elements." + _result_remark(entry)
        return Item(name, f"pub fn {name}({', '.join(parameters)})", body, entry.comment, remark)


def _value_type(parameter: Parameter) -> str:
    argument = parameter.argument
    if parameter.type:
        return type_name(parameter.type)
    word = f"{'i' if min(argument.minimum, default=0) < 0 else 'u'}{argument.word}"
    if passed_bits(argument):
        return word
    return "[u8]" if parameter.passing == "slice" else f"[{word}; {argument.words}]"


def _reference(parameter: Parameter) -> str:
    return "&" if parameter.role == "in" else "&mut "


def _type(parameter: Parameter, referent: str | None = None) -> str:
    if parameter.passing == "ignored":
        return "*const ::core::ffi::c_void"
    if passed_bits(parameter.argument):
        return _value_type(parameter)
    return _reference(parameter) + (referent or _value_type(parameter))


def _blank(parameter: Parameter) -> str:
    own = parameter.type
    return f"{type_name(own)}::LS_BLANK" if own else f"[0u8; {parameter.argument.words}]"


def _tuple(items: Sequence[str]) -> str:
    return f"({', '.join(items)})" if items[1:] else "".join(items)


def _call(entry: Entry, values: Mapping[Parameter, str]) -> str:
    def raw(parameter: Parameter) -> str:
        value, bits = values[parameter], passed_bits(parameter.argument)
        if parameter.passing == "length":
            (string,) = (x for x in entry.parameters if x.passing == "slice")
            return f"ls::length({values[string]}, {string.argument.words})"
        if parameter.passing == "ignored":
            return f"{value}.cast_mut().cast()"
        if bits:
            return value + f" as u{bits}" * (min(parameter.argument.minimum) < 0)
        return f"ls::{'input' if parameter.role == 'in' else 'output'}({value})"

    return f"ls_calls::call_{entry.name}({', '.join(map(raw, entry.parameters))})"


def _integers(names: Mapping[Parameter, str], role: str) -> list[str]:
    return [y for x, y in names.items() if x.type and (x.type.kind, x.role) == ("integer", role)]


def _checks(names: Mapping[Parameter, str]) -> Iterator[str]:
    """Outside these bounds a kernel's result would be wrong."""
    yield from (f"assert!({y} <= {x.limit});" for x, y in names.items() if x.limit)
    yield from (
        f'assert!(!{x}.1, "a product is too long for an operand");' for x in _integers(names, "in")
    )


def _marks(names: Mapping[Parameter, str]) -> list[str]:
    return [f"{name}.1 = true;" for name in _integers(names, "out")]


def _panics(entry: Entry) -> str:
    if any(x.limit for x in entry.parameters):
        return "# Panics\n\nIf that limit is passed."
    is_integer = entry.owner and entry.owner.kind == "integer"
    return "# Panics\n\nIf an operand is itself a product." if is_integer else ""


def _result_remark(entry: Entry) -> str:
    wanted = int(entry.returns == "truth")
    return f" A result is `true` where it would be {wanted}." * bool(entry.returns)
