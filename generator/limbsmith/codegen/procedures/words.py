"""Straight-line arithmetic on a procedure's variables, which starts and ends with each at home."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ...ir.procedures import statements as st
from ...ir.procedures import values as ir
from ..allocation import allocate
from ..code import (
    FRAME,
    GENERAL,
    OUTGOING,
    TABLE,
    Address,
    Function,
    Opcode,
    Operand,
    Pins,
    Placed,
    Value,
)
from ..ordering import without_dead_code
from ..selector import Word
from .bulk import Hold
from .control import Control
from .frame import Layout
from .homes import Name, stepped

_FRAME_ADDRESS = Opcode("address", (Operand(),), (Operand(),))  # until it has its register
_FETCH = Opcode("", (Operand(tied=0),), (Operand(),))
_BITWISE = {"&": "and", "|": "or", "^": "xor"}


@dataclass(frozen=True)
class Context:
    control: Control
    procedure: st.Procedure
    layout: Layout
    homes: Mapping[Name, str | int]  # a register, or an offset in the frame
    spills: int  # where they start


class WordWriter:
    def __init__(
        self, context: Context, live: Iterable[Name], holds: Sequence[Hold], arguments: int = 0
    ) -> None:
        self._context, self._control = context, context.control
        self.selector = selector = context.control.selector(arguments)
        self._size = selector.word // 8
        self.values: dict[Name, Word] = {}
        self._entry = {x.register: selector.new_value() for x in holds if x.bank == GENERAL}
        self.exit: dict[str, Value] = dict(self._entry)
        self._known: dict[tuple[object, ...], Word] = {}
        self._tested: tuple[Word, ...] = ()  # what the flags show, and as of which instruction
        for name in live:
            if isinstance(home := context.homes[name], str):
                self.values[name] = self._entry[home] = selector.new_value()
            else:
                self.values[name] = selector.new_value(home=self._slot(home))

    def take_result(self, name: ir.Variable) -> None:
        result = self._entry[self._control.temporaries[0]] = self.selector.new_value()
        self.values[name] = self.selector.low_32_bits(result)

    def run(self, statement: st.Simple) -> None:
        selector, values = self.selector, self.values
        match statement:
            case st.Assign(target, value):
                values[target] = self.word(value)
            case st.Accumulate(low, high, left, right):
                values[low], values[high] = selector.multiply_accumulate(
                    [values[low], values[high]],
                    self.value(left),
                    self.value(right),
                    signed=True,
                    sign=1,
                )
            case st.Store(place, value):
                word = self.word(value)
                selector.store(self.address(place), word)
            case st.NextItems():
                procedure = self._context.procedure
                assert procedure.count
                for pointer in stepped(procedure):
                    (values[pointer],) = selector.add([values[pointer]], [pointer.stride])
                values[procedure.count] = self.word(procedure.count - 1)
            case st.Call(_, arguments):
                self._pass(arguments)

    def _pass(self, arguments: Sequence[ir.Place | ir.Word]) -> None:
        registers = self._control.isa.argument_registers
        for at, each in reversed([*enumerate(arguments)]):
            value = self.pointer(each) if isinstance(each, ir.Place) else self.value(each)
            if at < len(registers):
                self.exit[registers[at]] = value
            else:
                offset = self._size * (at - len(registers))
                self.selector.store(Address(None, OUTGOING, offset, self._size), value)

    def finish(self, live: Iterable[Name], condition: ir.Condition | None = None) -> Function:
        """Leaves these at home. No move changes the flags, so a comparison can come first."""
        selector, homes = self.selector, self._context.homes
        if condition:
            self._control.compare(selector, self.value(condition.left), self.word(condition.right))
        slots: dict[Address, Value] = {}
        for name in live:
            value, home = selector.value(self.values[name]), homes[name]
            if isinstance(home, str):
                self.exit[home] = value
            elif value.home != self._slot(home):
                slots[self._slot(home)] = value

        def safe(value: Value) -> Value:
            return selector.one(_FETCH, value) if value.home in slots else value

        exit = {register: safe(value) for register, value in self.exit.items()}
        for slot, value in [(slot, safe(value)) for slot, value in slots.items()]:
            selector.store(slot, value)
        selector.emit(Opcode("", (), (), reads="CFOZ" * bool(condition)), *exit.values())
        pins = Pins(self._context.spills, self._entry, exit)
        selector.pinning = lambda code, _: (code, pins)
        isa = self._control.isa
        function = allocate(without_dead_code(selector.code)[:-1], selector, isa)
        code: list[Placed] = []
        for each in function.code:
            offset = each.inputs[0] if each.opcode is _FRAME_ADDRESS else None
            code += (
                isa.pointer(each.outputs[0], None, offset) if isinstance(offset, int) else [each]
            )
        return Function(code, function.frame_bytes)

    def value(self, word: ir.Word) -> Value:
        return self.selector.value(self.word(word))

    def word(self, word: ir.Word) -> Word:
        match word:
            case int():
                return word & self.selector.ones
            case ir.Variable():
                return self.values[word]
            case ir.Load(place):
                address = self.address(place)
                return self.selector.one(self._control.loads[address.size], address)
            case ir.Operation("select", (flag, if_zero, otherwise)):
                return self._chosen(flag, self.value(if_zero), self.value(otherwise))
        assert isinstance(word, ir.Operation)
        return self._operation(word.operator, *map(self.word, word.operands))

    def address(self, place: ir.Place) -> Address:
        index, layout = self._index(place), self._context.layout
        if place.buffer.kind != "local":
            base = self._operation("+", self._base(place.buffer), index)
            return Address(self.selector.value(base), 0, place.offset, place.size)
        if isinstance(index, int):
            return Address(None, FRAME, layout.offset(place) + index, place.size)
        if (key := ("row", index)) not in self._known:
            self._known[key] = self.selector.table_base(index)
        return Address(
            self.selector.value(self._known[key]), TABLE, layout.offset(place), place.size
        )

    def pointer(self, place: ir.Place) -> Value:
        if place.buffer.kind == "local":
            start: Word = self.selector.one(_FRAME_ADDRESS, self._context.layout.offset(place))
        else:
            (start,) = self.selector.add([self._base(place.buffer)], [place.offset])
        return self.selector.value(self.selector.add([start], [self._index(place)])[0])

    def _chosen(self, flag: ir.Word, if_zero: Value, otherwise: Value) -> Value:
        """A run of choices by one flag tests it once."""
        selector, control = self.selector, self._control
        operands: Sequence[Word]
        match flag:
            case ir.Operation("&", (word, 1)):
                test, operands = control.test_bits, (self.value(word), 1)
            case _:
                test, operands = control.test, (self.value(flag),)
        if self._tested != (*operands, len(selector.code)):
            selector.emit(test, *operands)
        chosen = selector.one(control.select, if_zero, otherwise)
        self._tested = (*operands, len(selector.code))
        return chosen

    def _slot(self, offset: int) -> Address:
        return Address(None, FRAME, offset, self._size)

    def _base(self, buffer: ir.Buffer) -> Word:
        if buffer.kind == "constant" and buffer not in self.values:
            line = self._control.address_of(buffer.name)
            self.values[buffer] = self.selector.one(
                Opcode(line.gnu, (Operand(),), (), verbatim=line)
            )
        return self.values[buffer]

    def _index(self, place: ir.Place) -> Word:
        total: Word = 0
        for index, stride in place.indices:
            total = self._operation("+", total, self._scaled(self.word(index), stride))
        return total

    def _scaled(self, index: Word, stride: int) -> Word:
        if isinstance(index, int):
            return index * stride & self.selector.ones
        if (key := ("scaled", index, stride)) not in self._known:
            total: Word = self._control.scaled(self.selector, index, stride) or 0
            for place in () if total else range(stride.bit_length()):
                if stride >> place & 1:
                    total = self._operation("+", total, self._operation("<<", index, place))
            self._known[key] = total
        return self._known[key]

    def _operation(self, operator: str, *words: Word) -> Word:
        if (key := (operator, *words)) not in self._known:
            self._known[key] = self._select(operator, *words)
        return self._known[key]

    def _select(self, operator: str, left: Word, right: Word = 0, bits: Word = 0) -> Word:
        selector = self.selector
        if operator in "+-":
            return (selector.add if operator == "+" else selector.subtract)([left], [right])[0]
        if operator in ("&", "|", "^", "*", "*32") and isinstance(left, int):
            left, right = right, left
        if operator in ("|", "^", "<<", ">>", "sar") and right == 0:
            return left
        first = selector.value(left)
        match operator, right:
            case "<<", int():
                return selector.shift_left(first, right)
            case ">>" | "sar", int():
                return selector.shift_right(first, right, signed=operator == "sar")
            case ">>", Value():
                return self._control.shift_by(selector, first, right)
            case "*", _:
                return selector.multiply_low(first, selector.value(right))
            case "*32", _:
                return self._control.narrow_product(selector, first, selector.value(right))
            case "funnel", _:
                assert isinstance(bits, int)
                return selector.funnel(first, selector.value(right), bits)
            case "reverse", _:
                return selector.swap_bytes(first, self._size)
        return selector.bitwise(_BITWISE[operator], first, right)
