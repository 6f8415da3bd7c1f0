"""The register file and stack frame, as the allocator changes them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from .code import FRAME, Address, Instruction, Memory, Pins, Placed, Value, table_bytes, values_read

NEVER = 1 << 30


class Registers(ABC):
    """What the allocator needs to know of an instruction set. No move may change the flags."""

    banks: Mapping[str, tuple[str, ...]]  # in order of preference
    slot_bytes: Mapping[str, int]
    callee_saved: frozenset[str]
    argument_registers: tuple[str, ...]
    link: tuple[str, ...] = ()  # the register that a call leaves its return address in, if any
    # How much sooner to evict a value that can be fetched again without being stored first.
    clean_preference = 2
    # Once free, these are taken only in place of a register that would have to be saved.
    last_resort: tuple[str, ...] = ()
    # Parts of the registers that a procedure's moves work in, where they come late in a bank.
    never_held: tuple[str, ...] = ()

    @abstractmethod
    def move(self, bank: str, target: str, source: str) -> Placed: ...

    @abstractmethod
    def load(self, bank: str, target: str, source: Memory) -> Placed: ...

    @abstractmethod
    def spill(self, bank: str, target: Memory, source: str) -> Placed: ...

    @abstractmethod
    def constant(self, target: str, value: int) -> list[Placed]: ...

    @abstractmethod
    def pointer(self, target: str, base: str | None, offset: int) -> list[Placed]:
        """Adds an offset to a register, or to the stack pointer."""


class RegisterFile:
    def __init__(self, isa: Registers, code: Sequence[Instruction], pins: Pins | None) -> None:
        self.isa = isa
        self.code: list[Placed] = []
        self.position = -1
        self.locked: set[str] = set()
        self.holder: dict[str, Value] = {}
        self.copies: dict[Value, list[str]] = {}
        self.frame_bytes = pins.frame_bytes if pins else table_bytes(code)
        self._origins = pins.origins if pins else {}
        self.wanted: dict[Value, str] = {}  # where it is best to compute each
        self._slots: dict[Value, Memory] = {}
        self._free_slots: dict[int, list[Memory]] = {}
        # A register not used yet is worse than any other if it would have to be saved.
        self._freed_at = {
            register: NEVER if register in isa.callee_saved else -1
            for bank in isa.banks.values()
            for register in bank
        }
        self._last_use: dict[Value, int] = {}
        self._next_use: dict[Value, int] = {}
        self._next_demand: dict[str, int] = {}
        # For each instruction, the last first: when what it reads or insists on is wanted again.
        self._ahead: list[tuple[dict[Value, int], dict[str, int]]] = []
        for register, value in pins.exit.items() if pins else ():
            self.wanted[value] = register
            self._last_use[value] = self._next_use[value] = self._next_demand[register] = len(code)
        for position in reversed(range(len(code))):
            for output, tied in code[position].opcode.ties.items() if pins else ():
                source, wanted = (
                    code[position].inputs[tied],
                    self.wanted.get(code[position].outputs[output]),
                )
                if wanted and isinstance(source, Value):
                    self.wanted.setdefault(source, wanted)
            uses: dict[Value, int] = {}
            demands: dict[str, int] = {}
            for value in values_read(code[position]):
                if value not in uses:
                    uses[value] = self._next_use.get(value, NEVER)
                    self._next_use[value] = position
                    self._last_use.setdefault(value, position)
            for register in code[position].opcode.demands:
                demands.setdefault(register, self._next_demand.get(register, NEVER))
                self._next_demand[register] = position
            self._ahead.append((uses, demands))

    def advance(self) -> Mapping[Value, int]:
        """Moves on to the next instruction. Gives the next use of each value that it reads."""
        self.position += 1
        uses, demands = self._ahead.pop()
        self._next_use.update(uses)
        self._next_demand.update(demands)
        return uses

    def next_use(self, value: Value) -> int:
        """After the current instruction."""
        return self._next_use.get(value, NEVER)

    def last_use(self, value: Value) -> int:
        return self._last_use.get(value, -1)

    def next_demand(self, register: str) -> int:
        """When an instruction next insists on this register."""
        return self._next_demand.get(register, NEVER)

    def in_memory(self, value: Value) -> bool:
        return value.home is not None or value in self._slots

    def is_clean(self, value: Value) -> bool:
        return value.home is not None or value.constant is not None or value in self._slots

    def assign(self, register: str, value: Value) -> None:
        self.holder[register] = value
        self.copies.setdefault(value, []).append(register)
        self.locked.add(register)

    def release(self, register: str) -> None:
        self.copies[self.holder.pop(register)].remove(register)
        self._freed_at[register] = NEVER - 1 if register in self.isa.last_resort else self.position

    def retire(self, value: Value) -> None:
        while copies := self.copies.get(value):
            self.release(copies[0])
        if value in self._slots:
            slot = self._slots.pop(value)
            self._free_slots.setdefault(slot.size, []).append(slot)

    def memory(self, source: Value | Address) -> Memory:
        """Where a value or an address lies. Fetches the pointer to it if need be."""
        if isinstance(source, Value):
            if source in self._slots:
                return self._slots[source]
            assert source.home is not None
            source = source.home
        base = None if source.base is None else self.fetch(source.base)
        origin = self._origins.get(source.area, 0)
        return Memory(base, source.area, origin + source.offset, source.size, 0, source.constant)

    def fetch(
        self, value: Value, allowed: Sequence[str] | None = None, until: int | None = None
    ) -> str:
        """A locked register that holds the value."""
        for register in self.copies.get(value, ()):
            if allowed is None or register in allowed:
                self.locked.add(register)
                return register
        return self.copy(value, allowed, until)

    def copy(
        self, value: Value, allowed: Sequence[str] | None = None, until: int | None = None
    ) -> str:
        """One more register that holds the value."""
        wanted = self.wanted.get(value)
        if wanted and not allowed and wanted not in self.holder and wanted not in self.locked:
            allowed = (wanted,)
        register = self.claim(value.bank, allowed, until or self.last_use(value))
        self._fill(register, value)
        return register

    def _fill(self, register: str, value: Value) -> None:
        if self.copies.get(value):
            self.code.append(self.isa.move(value.bank, register, self.copies[value][0]))
        elif value.constant is not None:
            self.code += self.isa.constant(register, value.constant)
        else:
            self.code.append(self.isa.load(value.bank, register, self.memory(value)))
        self.assign(register, value)

    def settle(self, exit: Mapping[str, Value]) -> None:
        """Moves each value to its register, as if all at once."""
        waiting = {x: value for x, value in exit.items() if self.holder.get(x) is not value}

        def is_spare(register: str) -> bool:
            value = self.holder.get(register)
            return value is None or value not in waiting.values() or len(self.copies[value]) > 1

        while waiting:
            register = next(filter(is_spare, waiting), None)
            if register is None:  # they form cycles
                value = self.holder[next(iter(waiting))]
                bank = (x for x in self.isa.banks[value.bank] if x not in exit)
                register = next(filter(is_spare, bank))
            else:
                value = waiting[register]
            if register in self.holder:
                self.release(register)
            self._fill(register, value)
            waiting.pop(register, None)

    def claim(self, bank: str, allowed: Sequence[str] | None, until: int) -> str:
        """An empty, locked register for a value that lives to `until`."""
        if allowed is not None and len(allowed) == 1:
            register = allowed[0]
            self.locked.add(register)
            self.vacate(register)
        else:
            candidates = allowed or self.isa.banks[bank]
            register = self.free(candidates, until) or self.victim(candidates, until)
            self.locked.add(register)
            self.evict(register)
        return register

    def free(self, candidates: Sequence[str], until: int) -> str | None:
        """The register that has been empty longest, which leaves a scheduler the most freedom."""
        holder, freed_at, best = self.holder, self._freed_at, None
        for register in candidates:
            if (
                register not in holder
                and (best is None or freed_at[register] < freed_at[best])
                and register not in self.locked
                and self._next_demand.get(register, NEVER) >= until
            ):
                best = register
        return best

    def victim(self, candidates: Sequence[str], until: int) -> str:
        locked, demands = self.locked, self._next_demand
        unlocked = [register for register in candidates if register not in locked]
        lasting = demands and [x for x in unlocked if demands.get(x, NEVER) >= until]
        return max(lasting or unlocked, key=self.dispensability)

    def dispensability(self, register: str) -> int:
        value = self.holder.get(register)
        if value is None or len(self.copies[value]) > 1:
            return 4 * NEVER
        distance = self._next_use.get(value, NEVER) - self.position
        return distance * self.isa.clean_preference if self.is_clean(value) else distance

    def evict(self, register: str) -> None:
        value = self.holder.get(register)
        if value is None:
            return
        needed = self.last_use(value) >= self.position
        if needed and len(self.copies[value]) == 1 and not self.is_clean(value):
            self._slots[value] = self._new_slot(self.isa.slot_bytes[value.bank])
            self.code.append(self.isa.spill(value.bank, self._slots[value], register))
        self.release(register)

    def vacate(self, register: str) -> None:
        """Empties a locked register, moving its value if that is worth another's place."""
        value = self.holder.get(register)
        if value is not None and len(self.copies[value]) == 1 and not self.is_clean(value):
            bank, until = self.isa.banks[value.bank], self.last_use(value)
            target = self.free(bank, until) or self.victim(bank, until)
            needed_now = until == self.position
            if needed_now or self.dispensability(target) > self.dispensability(register):
                self.evict(target)
                self.code.append(self.isa.move(value.bank, target, register))
                self.assign(target, value)
        self.evict(register)

    def _new_slot(self, size: int) -> Memory:
        if self._free_slots.get(size):
            return self._free_slots[size].pop(0)
        offset = -(-self.frame_bytes // size) * size
        self.frame_bytes = offset + size
        return Memory(None, FRAME, offset, size)
