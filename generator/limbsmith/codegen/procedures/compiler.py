"""Takes one procedure to the text of a function, with what `verify` needs to prove it."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...ir.contract import Contract
from ...ir.procedures import statements as st
from ...ir.procedures.values import Buffer, Place, Variable
from ..backend import Kernel, KernelLeaf
from ..code import FRAME, TABLE, Function, Memory, Placed, Verbatim
from ..compiler import Compiler
from . import steps
from .blocks import Block, Flattener
from .bulk import BulkWriter, Hold, transfer
from .control import Control, placed
from .frame import Layout
from .homes import Liveness, Name, registers_for
from .inlining import Inlined, inlined
from .words import Context, WordWriter

_FIRST_LABEL = 2  # the prologue has the one before
_OPENED = Verbatim(1, "nop /* the frame is open */", "nop ; the frame is open")


@dataclass(frozen=True)
class Assembled(Kernel):
    steps: steps.Data = field(default_factory=dict)
    inlined: Mapping[str, str] = field(default_factory=dict)  # each such kernel's certificate
    services: tuple[str, ...] = ()  # the routines of the file's shell that it uses


class ProcedureCompiler:
    def __init__(
        self,
        compiler: Compiler,
        control: Control,
        procedure: st.Procedure,
        callees: Mapping[st.Callee, Kernel],
        prefix: str,
    ) -> None:
        """`prefix` starts the symbols of the shell's routines."""
        self._compiler, self._control, self._procedure = compiler, control, procedure
        self._callees, self._prefix = callees, prefix
        self._size = procedure.word // 8

    def compile(self, *, fixes_timing: bool) -> Assembled:
        procedure, control = self._procedure, self._control
        services = ["fix_timing", "restore_timing"] * fixes_timing
        calls = [x for x in st.walk(procedure.body) if isinstance(x, st.Call)]
        stacked = max((len(x.arguments) for x in calls), default=0) - len(
            control.isa.argument_registers
        )
        outgoing = (control.home_space + self._size * max(stacked, 0)) * bool(calls or services)
        layout = Layout(outgoing, max(control.alignment(), procedure.vector_bytes))
        blocks, result = self._blocks(self._inline(layout), services)
        live = Liveness(procedure, blocks, result)
        registers = registers_for(control, blocks, live)
        spills = layout.end
        room = max([spills, *(x.inlined.function.frame_bytes for x in blocks if x.inlined)])
        while True:
            context = self._context(layout, registers, spills, room)
            parts = [self._entry(context, live.entering[blocks[0]])]
            parts += self._bodies(context, blocks, live, result)
            if (needed := max(part.frame_bytes for part in parts)) <= room:
                break
            room = needed
        if procedure.contract:
            sweeps = procedure.vector_bytes in control.sweeps and bool(procedure.buffers)
            services.append("wipe" + control.vector_state)
            services += [f"sweep{control.vector_state}{8 * procedure.vector_bytes}"] * sweeps
        return self._print(context, blocks, live, result, parts, services, room)

    def _inline(self, layout: Layout) -> dict[int, tuple[Inlined, tuple[Hold, ...]]]:
        loops = [
            (hot, hot.kernel, [x for x in call.arguments if isinstance(x, Place)])
            for hot in st.walk(self._procedure.body)
            if isinstance(hot, st.Hot)
            and isinstance(hot.kernel, KernelLeaf)
            and hot.kernel.kernel.source
            for call in st.walk(hot.body)
            if isinstance(call, st.Call) and call.callee is hot.kernel
        ]
        layout.add(dict.fromkeys(place.buffer for _, _, places in loops for place in places))
        found = {}
        for hot, leaf, places in loops:
            is_alone = sum(isinstance(x, st.Call) for x in st.walk(hot.body)) == 1
            origins = [layout.offset(place) for place in places]
            kept = {x for x in origins if is_alone and origins.count(x) > 1}
            kernel = inlined(self._compiler, leaf, origins, layout.end, kept)
            holds = tuple(
                Hold(buffer, held.offset - start, *held[1:])
                for held in kernel.function.held
                for buffer, start in layout.offsets.items()
                if start <= held.offset < start + buffer.shape.size
            )
            if self._control.can_inline(kernel.function):
                found[id(hot)] = kernel, holds
        return found

    def _blocks(
        self, inlined: Mapping[int, tuple[Inlined, tuple[Hold, ...]]], timing: Sequence[str]
    ) -> tuple[list[Block], Variable | None]:
        procedure, mode = self._procedure, Variable("mode.0")
        flattener = Flattener(self._control, procedure.word, inlined)
        leaves = [st.Leaf(self._prefix + name, Contract(name, ())) for name in timing]
        flattener.add([st.Call(leaf, (), mode) for leaf in leaves[:1]] + procedure.body)
        result = (
            None if procedure.result is None else flattener.variable("result", procedure.result)
        )
        flattener.add([st.Call(leaf, (mode,)) for leaf in leaves[1:]])
        return flattener.blocks, result

    def _context(
        self, start: Layout, registers: Mapping[Name, str | None], spills: int, room: int
    ) -> Context:
        layout = start.extended(room)
        homes = {
            x: register or layout.take(self._size, self._size) for x, register in registers.items()
        }
        layout.add(self._procedure.buffers)
        return Context(self._control, self._procedure, layout, homes, spills)

    def _entry(self, context: Context, live: Mapping[Name, None]) -> Function:
        parameters = self._procedure.parameters
        writer = WordWriter(context, (), (), len(parameters))
        for at, each in enumerate(parameters):
            is_whole = isinstance(each, Buffer) or each is self._procedure.count
            selector = writer.selector
            writer.values[each] = selector.arguments[at] if is_whole else selector.parameter(at)
        return writer.finish(live)

    def _bodies(
        self, context: Context, blocks: Sequence[Block], live: Liveness, result: Variable | None
    ) -> list[Function]:
        parts, control = [], self._control
        for block, following in zip(blocks, [*blocks[1:], None], strict=True):
            if block.inlined:
                parts.append(block.inlined.function)
                continue
            if following and following.holds != block.holds:
                parts.append(Function(self._transfers(context.layout, block, following)))
                continue
            writer = WordWriter(context, live.entering[block], block.holds)
            if block.work:
                assert not isinstance(block.work, st.Call)
                parts.append(self._bulk(writer, block.work, block.holds, live.leaving[block]))
                continue
            if block.result:
                writer.take_result(block.result)
            for statement in block.statements:
                writer.run(statement)
            if not following and (result or self._procedure.contract):
                writer.exit[control.temporaries[0]] = writer.value(result or 0)
            parts.append(
                part := writer.finish(live.leaving[block] if following else (), block.condition)
            )
            if call := block.call:
                is_global = isinstance(call.callee, KernelLeaf)
                line = control.call(call.callee.symbol, len(call.arguments), is_global=is_global)
                part.code.append(placed(line, *control.clobbered))
        return parts

    def _transfers(self, layout: Layout, block: Block, following: Block) -> list[Placed]:
        return [
            transfer(self._control, x, home, loads=bool(following.holds))
            for x in (*block.holds, *following.holds)
            for home in [Memory(None, FRAME, layout.offsets[x.buffer] + x.offset, x.size)]
        ]

    def _bulk(
        self, writer: WordWriter, work: st.Bulk, holds: Sequence[Hold], live: Mapping[Name, None]
    ) -> Function:
        spare, starts = [*self._control.temporaries], []
        for operand in vars(work).values():
            if isinstance(operand, Place):
                base, area, offset, size, _ = writer.address(operand)
                register = spare.pop() if base else None
                writer.exit |= {register: base} if register and base else {}
                starts.append(Memory(register, area if area in (FRAME, TABLE) else 0, offset, size))
            elif isinstance(operand, Variable | int):
                writer.exit[spare[0]] = writer.value(operand)
        part = writer.finish(live)
        return replace(
            part, code=part.code + BulkWriter(self._control, holds, spare).write(work, starts)
        )

    def _print(
        self,
        context: Context,
        blocks: Sequence[Block],
        live: Liveness,
        result: Variable | None,
        parts: Sequence[Function],
        services: Sequence[str],
        room: int,
    ) -> Assembled:
        procedure, control, layout = self._procedure, self._control, context.layout
        arguments, (entry, *bodies) = len(procedure.parameters), parts
        called = [block.call.callee for block in blocks if block.call]
        frame = Function(
            [each for part in parts for each in part.code],
            layout.end,
            alignment=layout.alignment,
            calls_by_convention=bool(called),
            tail=self._prefix + services[-1] if procedure.contract else "",
        )
        depth = control.depth(frame, arguments)
        below = [
            control.return_address + self._callees[x].stack_bytes
            for x in called
            if x in self._callees
        ]
        total = depth + max([*below, control.timing_stack * ("fix_timing" in services)])
        code = [*control.within_reach(entry.code, depth), placed(_OPENED)]
        comments, lengths = dict[int, list[str]](), dict[Block, int]()
        numbers = {
            x: _FIRST_LABEL + at
            for at, x in enumerate(x for x in blocks if any(y.target is x for y in blocks))
        }
        for at, (block, body) in enumerate(zip(blocks, bodies, strict=True)):
            code += [placed(control.label(numbers[block]))] if block in numbers else []
            comments.setdefault(len(code), []).extend(_remarks(block))
            own = control.within_reach(body.code, depth)
            if block.target:
                relation = block.condition.relation if block.condition else None
                is_ahead = blocks.index(block.target) > at
                own = [
                    *own,
                    placed(control.branch(relation, numbers[block.target], is_ahead=is_ahead)),
                ]
            lengths[block] = sum(each.opcode.instructions for each in own)
            code += own
        if procedure.contract:
            code += control.isa.constant(control.wiped_bytes, -(-max(total, 1) // 16) * 16)
        contract = procedure.contract or Contract(procedure.symbol, ())
        kernel = control.print(contract, replace(frame, code=code, comments=comments), arguments)
        varies = any(each.opcode.unit in self._compiler.varying_multipliers for each in code)
        varies |= any(self._callees[x].needs_fixed_time_mul for x in called if x in self._callees)
        data = steps.steps(procedure, blocks, result)
        if "fix_timing" in services:
            data["timing"] = [self._prefix + name for name in services[:2]]
        keys = {
            x: f"{procedure.symbol}.{at}" for at, x in enumerate(x for x in blocks if x.inlined)
        }
        return Assembled(
            contract,
            kernel.body,
            kernel.instructions,
            total,
            constants=kernel.constants,
            certificate=_certificate(context, blocks, live, lengths, keys, room),
            needs_fixed_time_mul=varies,
            steps=data,
            inlined={
                key: block.inlined.certificate for block, key in keys.items() if block.inlined
            },
            services=tuple(services),
        )


def _remarks(block: Block) -> list[str]:
    remarks = [each.text for each in block.statements if isinstance(each, st.Remark)]
    if isinstance(work := block.work, st.Call):
        remarks.append(f"{work.callee.symbol}, inlined")
    elif work:
        places = (x.buffer.name for x in vars(work).values() if isinstance(x, Place))
        remarks.append(f"{steps.verb(work)} {', '.join(places)}")
    return remarks


def _certificate(
    context: Context,
    blocks: Sequence[Block],
    live: Liveness,
    lengths: Mapping[Block, int],
    keys: Mapping[Block, str],
    room: int,
) -> str:
    """Where everything is, as each block starts."""
    layout, found = context.layout, []
    for run in steps.runs(blocks):
        first = run[0]
        entry: steps.Data = {"length": sum(lengths[block] for block in run)}
        entry["live"] = " ".join(name.name for name in live.entering[first])
        if first.holds:
            entry["held"] = [[x.buffer.name, x.offset, x.size, x.register] for x in first.holds]
        found.append(entry | ({"inlined": keys[first]} if first in keys else {}))
    slots = [
        home + context.procedure.word // 8
        for home in context.homes.values()
        if isinstance(home, int)
    ]
    whole = {
        "frame": layout.end,
        "spills": [context.spills, room, max([room, *slots])],
        "buffers": {buffer.name: offset for buffer, offset in layout.offsets.items()},
        "homes": {name.name: home for name, home in context.homes.items()},
        "blocks": found,
    }
    return json.dumps(whole, separators=(",", ":"))
