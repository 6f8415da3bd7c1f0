"""Proves the procedures of one file, in any number of builds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from hashlib import sha256
from itertools import combinations

from ..builds import Build
from ..certificate import misfit, read_certificate
from ..contracts import Contract, Inlined
from ..cyclic.composition import Composition
from ..findings import Fault, Finding, Unproved
from ..image import Image, Instruction
from ..kernel import Checker, absent, image_of, processor_of
from ..steps import BULK, Block, Dispatcher, Place, Procedure
from ..towers import composition as towers
from . import services
from .bulk import check_bulk
from .frames import Frames, Summary
from .placement import Start, read_placement
from .safety import Safety
from .stepping import CALLS, Lanes, Scene, changed_lanes, departs, united
from .wiping import ALWAYS, JUMP, Wipers
from .words import WordBlock

_WIN64_MOVES = 6  # at most, before a call


class Prover:
    def __init__(
        self,
        procedures: Sequence[Procedure],
        contracts: Sequence[Contract],
        certificates: Mapping[str, str],
        kernel: Callable[[Build, str], Summary | None],
    ) -> None:
        """`kernel` tells of one that is proved in that build."""
        self._procedures = {each.symbol: each for each in procedures}
        self._contracts = {each.symbol: each for each in contracts}
        self._certificates, self._kernel = certificates, kernel
        self._build = Build(None)
        known = self._procedures, self._contracts
        self._safety: Safety | Composition = Safety(*known, self._constant_data)
        if ring := next((each.ring for each in contracts), None):
            self._safety = Composition(ring, *known, lambda symbol: self._leaf(symbol).effect)
        self._in_tower = towers.Composition(*known, self._constant_data)
        self._safe: set[str] = set()
        self._summaries: dict[tuple[Build, str], Summary | Finding] = {}
        # Blocks that are proved, by their instructions, with the registers that they change.
        self._blocks: dict[object, Lanes] = {}
        self._inlined, self._wipers = cache(Checker), Wipers()
        self._placement = cache(
            lambda each: read_placement(certificates.get(each.symbol, ""), each)
        )

    def prove(self, build: Build, procedure: Procedure) -> Summary:
        """Raises a `Finding` unless the build meets the public procedure's contract."""
        self._build = build
        with _readable():
            if procedure.symbol not in self._safe:
                self._address(procedure)
                self._safety.show(procedure)
                if (own := self._contracts.get(procedure.symbol)) and own.tower:
                    self._in_tower.show(procedure)
                self._safe.add(procedure.symbol)
            return self._summary(procedure)

    def prove_dispatcher(self, build: Build, dispatcher: Dispatcher) -> None:
        self._build, image = build, image_of(build)
        with _readable():
            forms = set()
            for symbol in dispatcher.chooses:
                if procedure := self._procedures.get(symbol):
                    self.prove(build, procedure)
                    shapes = ((x.buffer, x.is_written) for x in procedure.parameters)
                    forms.add(
                        (
                            procedure.op,
                            sum(x.size for x, _ in shapes if x),
                            len(procedure.parameters),
                        )
                    )
                else:
                    self._leaf(symbol)
                    forms.add(
                        (self._contracts[symbol].op, 0, hash(self._contracts[symbol].arguments))
                    )
            if len(forms) != 1:
                raise Unproved(
                    "readable", "the functions that it chooses among have different contracts"
                )
            chosen = {image.symbols[build.prefix + symbol] for symbol in dispatcher.chooses}
            entry, outside = (
                image.symbols[build.prefix + dispatcher.symbol],
                self._outside(dispatcher.outside),
            )
            services.check_dispatcher(
                processor_of(build, dispatcher.target),
                image,
                entry,
                chosen,
                outside,
                self._given(dispatcher.target),
            )

    def _given(self, target: str) -> frozenset[str]:
        return frozenset(["armv7"] * (target == "armv7" and self._build.has_armv7))

    def _outside(self, names: Sequence[str]) -> list[str]:
        return [self._build.prefix + name for name in names]

    def _address(self, procedure: Procedure) -> int:
        image = image_of(self._build)
        if procedure.op and self._build.prefix + procedure.symbol not in image.symbols:
            raise absent()
        return (
            image.symbols[self._build.prefix + procedure.symbol]
            if procedure.op
            else image.labels[procedure.symbol]
        )

    def _constant_data(self, procedure: Procedure, name: str) -> bytes:
        image, ((unit, size), digest, _) = image_of(self._build), procedure.constants[name]
        value, section = (
            image.read(image.labels[name], size),
            image.section(image.labels[name], size),
        )
        data = (value or 0).to_bytes(size, "little")
        if value is None or not section or sha256(data).hexdigest() != digest:
            raise Fault("steps", f"the constant {name} is not the manifest's, or can be written to")
        if image.labels[name] % unit or section.alignment % unit:
            raise Fault("memory", f"the constant {name} may not be aligned")
        return data

    def _once(self, name: str, work: Callable[[], Summary]) -> Summary:
        if (key := (self._build, name)) not in self._summaries:
            self._summaries[key] = Unproved("steps", f"{name} calls itself")
            try:
                self._summaries[key] = work()
            except Finding as finding:
                self._summaries[key] = finding
            except BaseException:
                del self._summaries[key]
                raise
        if isinstance(found := self._summaries[key], Finding):
            raise found
        return found

    def _summary(self, procedure: Procedure) -> Summary:
        return self._once(procedure.symbol, partial(self._follow, procedure))

    def _leaf(self, symbol: str) -> Summary:
        if summary := self._kernel(self._build, symbol):
            return summary
        raise Unproved("steps", f"it calls {symbol}, which is not proved")

    def _timing(self, procedure: Procedure) -> Summary:
        image, processor = image_of(self._build), processor_of(self._build, procedure.target)
        outside = self._outside(procedure.outside)
        for name in {*image.symbols, *image.functions}.intersection(outside):
            services.check_question(processor, image, image.symbols[name], {*outside} - {name})
        fix, restore = (image.labels[name] for name in procedure.timing)
        return services.check_timing(processor, image, fix, restore, outside)

    def _callee(self, caller: Procedure, symbol: str) -> tuple[int, Summary]:
        image = image_of(self._build)
        if symbol in caller.timing:
            name = " ".join((*caller.timing, *caller.outside))
            return image.labels[symbol], self._once(name, partial(self._timing, caller))
        if callee := self._procedures.get(symbol):
            return self._address(callee), self._summary(callee)
        return image.symbols.get(self._build.prefix + symbol, -1), self._leaf(symbol)

    def _follow(self, procedure: Procedure) -> Summary:
        """Shows that the code performs the steps."""
        build, image, placement = self._build, image_of(self._build), self._placement(procedure)
        processor = processor_of(build, procedure.target)
        features = procedure.features | self._given(procedure.target)
        for name in procedure.constants:
            self._constant_data(procedure, name)
        frames = Frames(processor, image, procedure, placement, features, self._address(procedure))
        scene = Scene(
            processor,
            image,
            procedure,
            placement,
            features,
            frames.alignment,
            image.labels.__getitem__,
        )
        address, changed, callees = frames.body, Lanes(), dict[int, Summary]()
        addresses, jumps = [], []
        for at, (block, start) in enumerate(zip(procedure.blocks, placement.starts, strict=True)):
            calls = [x for x in block.statements if x[0] == "call" and not start.inlined]
            moves = sum(min(len(call) - 3, _WIN64_MOVES) for call in calls) * bool(
                processor.convention.home_space
            )
            code = _listing(image, address, start.length + moves)
            addresses.append(address)
            address = code[-1].following if code else address
            made = [each for each in code if each.text.startswith(CALLS)]
            if len(made) != len(calls):
                raise _at(departs("the number of calls"), code)
            for instruction, call in zip(made, calls, strict=True):
                target, summary = self._callee(procedure, call[1])
                if instruction.text.split()[1] != f"{target:x}":
                    raise _at(departs(f"the call of {call[1]}"), [instruction])
                callees[id(summary)] = summary
            if block.target is not None:
                jump = JUMP.fullmatch(code[-1].text) if code else None
                if not jump or (jump[1] in ALWAYS) == bool(block.condition):
                    raise _at(departs("a jump"), code[-1:])
                jumps.append((code[-1], int(jump[2], 16), block.target))
            try:
                changed = united(changed, self._block(scene, at, code))
            except Finding as finding:
                raise _at(finding, code) from None
        for instruction, target, number in jumps:
            if target != addresses[number]:
                raise _at(departs("the target of a jump"), [instruction])
        summary = frames.close(address, changed, [*callees.values()], self._wipers)
        for missing in (
            x for callee in callees.values() for x in callee.features - summary.features
        ):
            raise Fault(
                "features", f"it calls code that needs {missing}, which the manifest does not list"
            )
        return summary

    def _block(self, scene: Scene, at: int, code: Sequence[Instruction]) -> Lanes:
        block, starts = scene.procedure.blocks[at], scene.placement.starts
        following = [at + 1] * (
            at + 1 < len(starts) and (block.target is None or bool(block.condition))
        )
        successors = [starts[x] for x in (*following, block.target) if x is not None]
        if starts[at].inlined:
            return self._inlined_kernel(scene, block, code, starts[at], *successors)
        # Where calls and jumps go has been seen to.
        texts = (
            x.text.split()[0] if x.text.startswith(CALLS) or JUMP.fullmatch(x.text) else x.text
            for x in code
        )
        key = scene.processor, scene.procedure, scene.features, scene.alignment, at, *texts
        if key in self._blocks:
            return self._blocks[key]
        statement = block.statements[0] if block.statements else ("",)
        is_transfer = (
            not block.statements
            and block.target is None
            and successors
            and successors[0].held != starts[at].held
        )
        if statement[0] in BULK or is_transfer:
            changed, depends_on_place = check_bulk(scene, statement, code, starts[at], *successors)
        else:
            run = WordBlock(scene, starts[at])
            run.check(
                block, code if block.condition or block.target is None else code[:-1], successors
            )
            changed, depends_on_place = run.changed(), run.machine.depends_on_place
        if not depends_on_place:
            self._blocks[key] = changed
        return changed

    def _inlined_kernel(
        self, scene: Scene, block: Block, code: Sequence[Instruction], start: Start, end: Start
    ) -> Lanes:
        """It has the contract that a call would have, and leaves every variable alone."""
        ((verb, symbol, result, *places),), placement = block.statements, scene.placement
        contract = self._contracts[symbol]
        is_static = all(
            isinstance(x, Place) and x.buffer in placement.buffers and not x.indices for x in places
        )
        if (
            verb != "call"
            or result
            or block.target is not None
            or not is_static
            or start.held != end.held
        ):
            raise misfit("a kernel cannot be inlined there")
        origins = tuple(placement.buffers[x.buffer] + x.offset for x in places)
        spans = [
            (x, range(at, at + x.size)) for x, at in zip(contract.arguments, origins, strict=True)
        ]
        for (first, x), (second, y) in combinations(spans, 2):
            if first.is_input and second.is_input and x.start < y.stop and y.start < x.stop:
                raise misfit("an inlined kernel's inputs overlap")
        held = tuple(
            (placement.buffers[x.buffer] + x.offset, x.size, x.register) for x in start.held
        )
        outputs = [span for argument, span in spans if argument.is_output]
        if not all(any(at in x and at + size - 1 in x for x in outputs) for at, size, _ in held):
            raise misfit("what is held is no output of the kernel")
        placing = Inlined(
            origins, held, placement.spills, placement.frame, scene.alignment, len(code)
        )
        checker = self._inlined(replace(contract, inlined=placing, features=scene.features))
        machine = checker.prove_inlined(
            self._build, code[0].address, read_certificate(self._certificates, start.inlined)
        )
        written = [x for x in machine.registers if x != machine.convention.stack_pointer]
        changed = changed_lanes(machine, written, constants_too=True)
        if any(name not in start.live or placement.homes[name] in changed for name in end.live):
            raise departs("a variable beside an inlined kernel")
        return changed


def _listing(image: Image, address: int, count: int) -> list[Instruction]:
    code = []
    for _ in range(count):
        code.append(image.instructions[address])
        address = code[-1].following
    return code


def _at(finding: Finding, code: Sequence[Instruction]) -> Finding:
    finding.site = finding.site or (str(code[0]) if code else "")
    return finding


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except (LookupError, ValueError, TypeError) as error:
        raise Unproved(
            "readable", f"the steps, the certificate and the code do not fit together ({error})"
        ) from None
