"""Kernels that are nothing but a frame: each stores to its lowest address, or calls a routine."""

from typing import NamedTuple

from limbsmith.codegen.backend import Backend, Kernel, Subroutine
from limbsmith.codegen.code import FRAME, Callee, Function, Memory, Opcode, Placed
from limbsmith.codegen.targets.aarch64 import printing as aarch64
from limbsmith.codegen.targets.armv7 import printing as armv7
from limbsmith.codegen.targets.x86_64 import printing as x86_64
from limbsmith.description import from_mapping
from limbsmith.ir.contract import Argument, Contract
from limbsmith.output.render import render
from limbsmith.output.symbols import make_library
from limbsmith.planning.build import Build
from limbsmith.protocols.interface import Interface, Procedures


class Isa(NamedTuple):
    print_function: object
    store: str
    call: str
    link: tuple
    callee_saved: tuple


ISAS = {
    "x86_64": Isa(
        x86_64.print_function, "mov {i0}, {i1}", "call", (), ("rbx", "r12", "r15", "xmm6", "xmm15")
    ),
    "aarch64": Isa(aarch64.print_function, "str {i1}, {i0}", "bl", ("x30",), ("x19", "x21", "v8")),
    "armv7": Isa(armv7.print_function, "str {i1}, {i0}", "bl", ("lr",), ("r4", "r7", "r11")),
}
_STORED = {"x86_64": "rax", "aarch64": "x0", "armv7": "r0"}
_ELEMENT = "element", 32, 1, (1,), (0,), (65536,)
_R, _A = Argument("r", "out", *_ELEMENT), Argument("a", "in", *_ELEMENT)
_CONTRACT = Contract("sqr", (_R, _A))


class Shape(NamedTuple):
    sizes: tuple  # of the kernel's frame, and of each routine's below it
    pushes: bool = False
    alignment: int = 8

    @property
    def name(self):
        return "_".join(map(str, ("s", *self.sizes, int(self.pushes), self.alignment)))


def _kernel(target, shape, level=0):
    isa, routines = ISAS[target], ()
    written = isa.callee_saved if shape.pushes and not level else ()
    lowest = Memory(None, FRAME, 0, 8 if level else shape.alignment)
    code = [Placed(Opcode(isa.store, (), ()), written, (lowest, _STORED[target]))]
    if shape.sizes[level + 1 :]:
        symbol, inner = f"routine{level}_{shape.name}", _kernel(target, shape, level + 1)
        routines = (*inner.routines, Subroutine(symbol, "A routine", inner))
        call = Opcode(f"{isa.call} {symbol}", (), (), callee=Callee(symbol, None, None, 0))
        # The call comes first, so that the store does not stand in for a probe.
        code.insert(0, Placed(call, isa.link, ()))
    printed = isa.print_function(_CONTRACT, Function(code, shape.sizes[level], local=level > 0))
    return Kernel(_CONTRACT, printed.body, printed.instructions, printed.stack_bytes, routines)


def write_frames(folder, syntax, shapes):
    """The assembly file, in which each shape is a back end of its own, and the symbols."""
    target = syntax.replace("nasm", "x86_64")

    def build(name, target, kernel):
        return Build(Backend(name, target, "A frame", ("prime",), 32), (17,), _A, _R, (kernel,))

    builds = [build(shape.name, target, _kernel(target, shape)) for shape in shapes]
    builds.append(build("c32", "c", Kernel(_CONTRACT, {"c": ()})))
    # Plain integers have no array calls, which would be procedures.
    interface = Interface(from_mapping({"name": "f", "bits": 64, "ops": "sqr"}))
    library = make_library(interface, "test", builds, {x.backend: Procedures() for x in builds}, {})
    path = folder / f"f_{target}.{'asm' if syntax == 'nasm' else 'S'}"
    path.write_text(render(library)[path.name])
    return path, [f"f_sqr_{shape.name}" for shape in shapes]
