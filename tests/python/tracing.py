"""Builds the portable C for small machines, reads its instructions and traces it under QEMU."""

import json
import re
import struct
from dataclasses import dataclass
from pathlib import Path
from random import Random

from toolchain import STRICT, run

PROGRAM = Path(__file__).with_name("programs") / "trace_calls.c"
ROUNDS = ("least", "most", "random", "mixed")
HELPER = re.compile(r"__\w*(mul|div|mod|[al]sh[lr]|l[al]s[lr]|cmp)\w*")
_CONDITION = "(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
_ARM_BRANCH = rf"(b\.?{_CONDITION}(\.[nw])?|[ct]bn?z) "
_RISCV_BRANCH = r"b(eq|ne|[lg][te])[uz]? "
_X86_BRANCH = r"j(?!mp)\w+ "
_ARM_LONG = r"[us]m(ull|lal|aal|mul|mla)|[us]div"


@dataclass(frozen=True)
class Machine:
    gcc: str
    clang: str
    qemu: str
    branch: str
    varying: str  # the multiplies and divisions that may take a varying time on it


def _cortex(core, varying):
    flags = f"-mcpu=cortex-{core} -mthumb -mfloat-abi=soft"
    compilers = f"arm-none-eabi-gcc {flags}", f"--target=arm-none-eabi {flags}"
    return Machine(*compilers, "qemu-arm", _ARM_BRANCH, varying)


def _riscv(architecture, varying):
    bits = architecture[2:4]
    flags = f"-march={architecture} -mabi={'ilp32' if bits == '32' else 'lp64'} -mno-relax"
    compilers = f"riscv64-unknown-elf-gcc {flags}", f"--target=riscv{bits} {flags}"
    return Machine(*compilers, f"qemu-riscv{bits}", _RISCV_BRANCH, varying)


def _linux(triple, flags, qemu, branch, varying):
    compilers = f"{triple}-linux-gnu-gcc {flags}", f"--target={triple}-linux-gnu {flags}"
    return Machine(*compilers, qemu, branch, varying)


_X86_VARYING = r"v?pm(ul|add)|i?div"
MACHINES = {
    "m0": _cortex("m0", _ARM_LONG),
    "m3": _cortex("m3", _ARM_LONG),
    "rv32i": _riscv("rv32i", "mul|div|rem"),
    "i386": _linux("i686", "-msse2", "qemu-i386", _X86_BRANCH, _X86_VARYING),
    "m23": _cortex("m23", _ARM_LONG),
    "rv32im": _riscv("rv32im", "mulh|div|rem"),
    "m4": _cortex("m4", "[us]div"),
    "a53": _linux(
        "aarch64", "", "qemu-aarch64", _ARM_BRANCH, r"(mul|madd|msub|mneg) x|[us](mulh|div)"
    ),
    "i486": _linux("i686", "-march=i486", "qemu-i386", _X86_BRANCH, r"mull|i?div"),
    "rv64": _riscv("rv64imc", "mulh|div|rem"),
    "avx2": _linux("x86_64", "-mavx2", "qemu-x86_64 -cpu max", _X86_BRANCH, _X86_VARYING),
}


def _words(argument, style, chance):
    """An operand at an end of its bounds, or between them."""
    bounds = [
        (int(x, 16), int(y, 16)) for x, y in zip(argument["min"], argument["max"], strict=True)
    ]
    choose = {
        "least": min,
        "most": max,
        "random": chance.randint,
        "mixed": lambda *ends: chance.choice(ends),
    }[style]
    words = [choose(*ends) for ends in bounds]
    if argument.get("below") and argument["type"] == "element":
        weights = [int(x, 16) for x in argument["weights"]]
        value = sum(x * weight for x, weight in zip(words, weights, strict=True))
        value = min(value, int(argument["below"], 16) - 1)
        for at in reversed(range(len(words))):
            words[at], value = divmod(value, weights[at])
    size = argument["word"] // 8
    return b"".join((x % 256**size).to_bytes(size, "little") for x in words)


def _bytes(count):
    return {"type": "bytes", "word": 8, "min": ["0"] * count, "max": ["ff"] * count}


def _loops(header, name):
    """A curve's or XTR's functions on secrets, as the manifest would give them."""
    sizes = {x.lower(): int(n) for x, n in re.findall(r"_([A-Z]+)_BYTES (\d+)", header)}
    secret = _bytes(sizes.get("scalar", sizes.get("exponent", 0)))
    result = _bytes(sizes.get("point", sizes.get("trace", 0)))
    for symbol in re.findall(rf"\b{name}_(?:scalarmult|exp)_base_c\d\d\b", header):
        yield {"symbol": symbol, "op": "", "args": [result, secret], "returns": "int"}
        # The point is public, so the base's multiple is taken once, outside the trace.
        yield {
            "symbol": symbol.replace("_base", ""),
            "op": "",
            "args": [result, secret, {"type": "point", "from": symbol}],
            "returns": "int",
        }


def _point_functions(points):
    """On any bytes at all. The loops of their multiplications are those of `_loops`."""
    stored, encoded = _bytes(points["bytes"]), _bytes(points["encoded_bytes"])
    lengths = dict.fromkeys((points["compressed_bytes"], points["encoded_bytes"]))
    calls = {
        "point_decode": [[stored, encoded, {"type": "public", "value": x}] for x in lengths],
        "point_encode": [[encoded, stored, {"type": "public", "value": x}] for x in (0, 1)],
        "point_add": [[stored] * 3],
        "point_equal": [[stored] * 2],
        "point_mul": [[stored] * 3],
    }
    for each in points["functions"]:
        for arguments in calls.get(each["op"], ()):
            returns = each["op"] not in ("point_add", "point_mul")
            yield each | {"args": arguments, "returns": returns}


def write_calls(folder, name):
    """Writes calls.h, which calls every function of every C back end in each round."""
    manifest = json.loads((folder / f"{name}.json").read_text())
    kernels = [x for x in manifest["kernels"] if x["target"] == "c" and "args" in x]
    kernels = [x for x in kernels if not re.search("scalarmult|exp|trace_check", x["op"])]
    kernels += _loops((folder / f"{name}.h").read_text(), name)
    if points := manifest.get("curve", {}).get("points"):
        kernels += _point_functions(points)
    chance, rows, calls, first = Random(1), [b""] * len(ROUNDS), [], ""
    for kernel in kernels:
        passed = []
        for argument in [*kernel["args"], _bytes(8)]:
            place = f"row + {len(rows[0]) // 8}"
            if argument["type"] == "point":
                first = f"{argument['from']}(point, scalar);"
                passed.append("point")
                continue
            if argument["type"] == "public":
                passed.append(str(argument["value"]))
                continue
            operands = [_words(argument, style, chance) for style in ROUNDS]
            rows = [x + y + bytes(-len(y) % 8) for x, y in zip(rows, operands, strict=True)]
            if argument["type"] in ("element", "bytes"):
                passed.append(f"(void *)({place})")
            else:
                passed.append("3" if kernel["op"] == "sqr_n" else f"*({place})")
        status = f"*(int *)({place}) = " * bool(kernel["returns"])
        calls.append(f"{status}{kernel['symbol']}({', '.join(passed[:-1])});")
    data = [", ".join(f"{x:#x}" for (x,) in struct.iter_unpack("<Q", row)) for row in rows]
    lines = [
        f'#include "{name}.h"',
        f"static uint64_t rows[][{len(rows[0]) // 8}] = {{{{{'}, {'.join(data)}}}}};",
        "static uint64_t row[sizeof *rows / 8];",
        "uint8_t point[256], scalar[256] = {1, 2, 3, 4, 5, 6, 7, 8};",
        "__attribute__((noinline)) static void each(void) {",
        *("mark();", *calls, "mark();", "}"),
        f"static void calls(void) {{ {first}",
        f"for (uint64_t (*at)[sizeof row / 8] = rows; at != rows + {len(ROUNDS)}; at++) {{",
        "memcpy(row, at, sizeof row); each(); report(row, sizeof row); } }",
    ]
    (folder / "calls.h").write_text("\n".join(lines) + "\n")
    return [kernel["symbol"] for kernel in kernels]


def build(folder, compiler, level):
    """Gives the library's objects, and links them with the calls as `main`."""
    command = [*compiler.split(), "-ffreestanding", "-fno-pic", "-fno-stack-protector", "-I."]
    sources = sorted(path.name for path in folder.glob("*.c"))
    run(*command, level, *STRICT, "-c", *sources, cwd=folder)
    run(*command, "-O1", "-fno-strict-aliasing", "-c", PROGRAM, "-o", "main.o", cwd=folder)
    return [folder / f"{source[:-2]}.o" for source in sources]


def link(folder, machine, objects):
    support = run(*machine.gcc.split(), "-print-libgcc-file-name").strip()
    run("ld.lld-19", "-static", "main.o", *objects, support, "-o", "main", cwd=folder)


def instructions(path):
    """Each instruction, with the function that it is in."""
    options = "-d", "--no-show-raw-insn", "--no-leading-addr", "--mattr=+m,+c,+dsp,+hwdiv"
    function = ""
    for line in run("llvm-objdump-19", *options, path).splitlines():
        if label := re.fullmatch(r"<(\w[\w.]*)>:", line):
            function = label[1]
        elif line.startswith((" ", "\t")):
            yield function, " ".join(line.split()) + " "


def check_instructions(machine, objects):
    """No helper and no varying multiply anywhere, and no branch at all in a kernel."""
    for path in objects:
        helpers = HELPER.findall(undefined := run("llvm-nm-19", "-uj", path))
        assert not helpers, f"{path.name} calls a helper: {undefined.split()}"
        listing = list(instructions(path))
        assert listing
        for function, text in listing:
            # A call on arrays may multiply its public index by an element's size.
            if not re.fullmatch(r"f_\w+_batch", function):
                assert not re.match(machine.varying, text), f"{function} has a varying {text}"
            if re.search(r"_c\d\d$", path.stem) and "probe_stack" not in function:
                assert not re.match(machine.branch, text), f"{function} branches: {text}"


def check_traces(folder, machine):
    """Every round runs the same blocks in the same order. Gives what the program wrote."""
    command = f"{machine.qemu} -d exec,nochain -D trace ./main > results"
    run(machine.qemu.split()[0], "--version")
    run("sh", "-c", command, cwd=folder)
    blocks = re.findall(rb"\[\w+/(\w+)/.*\] (.*)", (folder / "trace").read_bytes())
    (folder / "trace").unlink()
    marks = [at for at, (_, function) in enumerate(blocks) if function == b"mark"]
    marks = [at for at in marks if blocks[at] == blocks[marks[0]]]
    assert len(marks) == 2 * len(ROUNDS)
    first, *others = (blocks[x:y] for x, y in zip(marks[::2], marks[1::2], strict=True))
    for other in others:
        if other != first:
            at = next(at for at, (x, y) in enumerate(zip(first, other, strict=False)) if x != y)
            raise AssertionError(f"the traces part after {first[at - 1]}")
    return (folder / "results").read_bytes()
