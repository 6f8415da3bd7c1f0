"""The word operations that each instruction set provides, and defaults built from the others."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Sequence

from ..ir.node import Node
from .code import GENERAL, Address, Callee, Instruction, Opcode, Origin, Part, Pins, Value
from .facts import Fact, Fits, Ghost, Terms
from .registers import Registers

# A register's worth of a number: a value, or a constant below 2^word.
Word = Value | int
Words = list[Word]
# For code within a procedure. It may change the code, once the registers are known.
Pinning = Callable[[Sequence[Instruction], Registers], tuple[Sequence[Instruction], Pins]]


class Selector(ABC):
    """Emits instructions in a valid order. Multiword operands are least significant first."""

    word: int
    # The most words of one operand that a row of a multiword product keeps in registers.
    strip = 8
    # The same, where a row's total may as well pass through memory.
    long_strip = 0
    # Whether adding a shifted multiword number is cheaper as a row of products.
    shifts_by_rows = False
    # The words of a long sum that are in registers at once, and the same beside a masked term.
    chunk = masked_chunk = 8

    def __init__(self, arguments: int) -> None:
        self.code: list[Instruction] = []
        self.origin: Origin = None
        self.facts: list[Fact] = []
        self.ghosts: dict[Value, Ghost] = {}
        self.pinning: Pinning | None = None
        self._count = 0
        self._constants: dict[int, Value] = {}
        self.arguments = [self.new_value() for _ in range(arguments)]
        self.ones = (1 << self.word) - 1

    def new_value(self, bank: str = GENERAL, home: Address | None = None) -> Value:
        self._count += 1
        return Value(self._count, bank, home)

    def value(self, word: Word) -> Value:
        if isinstance(word, Value):
            return word
        if word not in self._constants:
            self._constants[word] = self.new_value()
            self._constants[word].constant = word
        return self._constants[word]

    def emit(self, opcode: Opcode, *inputs: Value | Address | int) -> tuple[Value, ...]:
        """Integers are immediates here; pass a constant through `value` to use a register."""
        outputs = tuple([self.new_value(operand.bank) for operand in opcode.outputs])
        self.code.append(Instruction(opcode, outputs, inputs, self.origin))
        return outputs

    def part(self, text: str, *operands: Sequence[Word]) -> Part:
        """Starts the next part of the node that is being computed."""
        previous = self.origin if isinstance(self.origin, Part) else None
        node = previous.node if previous else self.origin
        assert isinstance(node, Node)
        self.origin = Part(node, text, operands, previous, previous.index + 1 if previous else 0)
        return self.origin

    def fitting(self, words: Words, terms: Terms) -> Words:
        """Notes that the words have room for this sum, so that the carries out of them are zero."""
        self.facts.append(Fits([*words], terms))
        return words

    def as_ghost(self, value: Value, ghost: Ghost) -> Value:
        """Notes what a word is, in case its instruction turns out to be dead."""
        self.ghosts[value] = ghost
        return value

    def one(self, opcode: Opcode, *inputs: Value | Address | int) -> Value:
        return self.emit(opcode, *inputs)[0]

    def address(self, argument: int, offset: int, size: int) -> Address:
        """A negative `argument` is a buffer. An inlined kernel's all lie in the frame."""
        base = self.arguments[argument] if argument >= 0 and self.arguments else None
        return Address(base, argument, offset, size)

    def call(self, callee: Callee, *addresses: Address) -> None:
        syntax = self.call_syntax(callee.symbol, len(addresses))
        self.emit(Opcode(syntax, (), (), "move", callee=callee), *addresses)

    @abstractmethod
    def call_syntax(self, symbol: str, arguments: int) -> str: ...

    def load(self, argument: int, offset: int, size: int) -> Value:
        address = self.address(argument, offset, size)
        if 8 * size == self.word:
            return self.new_value(home=address)
        return self.load_part(address)

    @abstractmethod
    def load_part(self, address: Address) -> Value:
        """Loads less than a word, and extends it with zeros."""

    @abstractmethod
    def store(self, address: Address, word: Word) -> None: ...

    @abstractmethod
    def swap_bytes(self, word: Value, size: int) -> Value:
        """Reverses the low four or eight bytes, and clears any others."""

    def parameter(self, argument: int) -> Value:
        """A uint32 argument as a word."""
        return self.low_32_bits(self.arguments[argument])

    @abstractmethod
    def low_32_bits(self, word: Value) -> Value: ...

    @abstractmethod
    def give(self, word: Word) -> None:
        """Returns an int."""

    @abstractmethod
    def add(self, left: Sequence[Word], right: Sequence[Word]) -> Words:
        """Both have one length, and the last carry is dropped."""

    @abstractmethod
    def subtract(self, left: Sequence[Word], right: Sequence[Word]) -> Words: ...

    @abstractmethod
    def multiply_low(self, left: Value, right: Word) -> Value: ...

    @abstractmethod
    def multiply_wide(self, left: Value, right: Word, *, signed: bool = False) -> Words: ...

    @abstractmethod
    def shift_left(self, word: Value, bits: int) -> Value: ...

    @abstractmethod
    def shift_right(self, word: Value, bits: int, *, signed: bool = False) -> Value: ...

    @abstractmethod
    def bitwise(self, operation: str, left: Value, right: Word) -> Value:
        """`and`, `or` or `xor`."""

    @abstractmethod
    def select(self, flag: Value, if_zero: Word, otherwise: Word) -> Value: ...

    def hide(self, word: Word) -> Word:
        """Marks a word that has only two values, which a compiler might otherwise branch on."""
        return word

    def folded(self) -> Container[Word]:
        """The words that an instruction may compute for itself, rather than read."""
        return ()

    def table_base(self, offset: Value) -> Value:
        """The base of an address that lies so far into the frame's table."""
        return offset

    def funnel(self, low: Value, high: Value, bits: int) -> Value:
        """The word that starts `bits` into a double word."""
        return self.or_shifted(self.shift_right(low, bits), high, self.word - bits)

    def or_shifted(self, word: Value, other: Value, bits: int) -> Value:
        """Fills bits of `word` that are zero."""
        return self.bitwise("or", word, self.shift_left(other, bits))

    def subtract_twice(self, total: Word, first: Word, second: Word) -> Words:
        """total - first, and then that less `second` and the borrow."""
        low, high = self.subtract([total, 0], [first, second])
        return [low, *self.add([high], [low])]

    def multiply_accumulate(
        self, total: Words, left: Value, right: Word, *, signed: bool, sign: int
    ) -> Words:
        """Adds a product to a total of one or two words, or subtracts it."""
        product: Words = (
            self.multiply_wide(left, right, signed=signed)
            if len(total) > 1
            else [self.multiply_low(left, right)]
        )
        return self.add(total, product) if sign > 0 else self.subtract(total, product)

    def row(self, total: Sequence[Word], words: Sequence[Word], factor: Word, carry: Word) -> Words:
        """total + words * factor + carry, which always fits in one word more."""
        result = []
        for addend, word in zip(total, words, strict=True):
            low, carry = self.multiply_add_twice(word, factor, addend, carry)
            result.append(low)
        return [*result, carry]

    def multiply_add_twice(self, left: Word, right: Word, first: Word, second: Word) -> Words:
        total = self.product(left, right)
        for addend in (first, second):
            if addend != 0:
                total = self.add(total, [addend, 0])
        terms = (1, ([left], [right])), (1, ([first],)), (1, ([second],))
        return self.fitting(total, terms) if first != 0 or second != 0 else total

    def product(self, left: Word, right: Word) -> Words:
        """An unsigned double word. Constants 0 and 1 cost nothing."""
        if isinstance(left, int):
            left, right = right, left
        if isinstance(left, int):
            assert isinstance(right, int)
            return [left * right & self.ones, left * right >> self.word]
        if right in (0, 1):
            return [left if right else 0, 0]
        return self.multiply_wide(left, right)

    def cross_products(self, words: Sequence[Word]) -> Words | None:
        """The sum of the products of different words, if there is a better way than by rows."""
        return None

    def double_and_add_squares(self, total: Sequence[Word], words: Sequence[Word]) -> Words:
        """The last step of a multiword squaring."""
        doubled = self.add(total, total)
        return self.add(doubled, [half for word in words for half in self.product(word, word)])


def row_terms(total: Sequence[Word], words: Sequence[Word], factor: Word, carry: Word) -> Terms:
    return (1, ([*total],)), (1, ([*words], [factor])), (1, ([carry],))


def skip_zeros(left: Sequence[Word], right: Sequence[Word], *, commutes: bool) -> Words:
    """The low words of a sum or difference that need no instruction."""
    settled: Words = []
    for x, y in zip(left, right, strict=True):
        if y != 0 and not (commutes and x == 0):
            break
        settled.append(x if y == 0 else y)
    return settled
