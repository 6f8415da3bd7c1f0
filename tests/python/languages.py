"""What the tests of Rust and of Go share: descriptions, their answers, and reading a binary."""

import os
import re
from functools import cache
from itertools import count, zip_longest
from pathlib import Path

from click.testing import CliRunner
from curve_reference import Polynomials, Reference
from elftools.elf.elffile import ELFFile
from random_descriptions import FAMILIES, generated
from test_curves_small import small_curve
from toolchain import run
from tower_reference import Tower

import limbsmith
from limbsmith.api import shared_build_files
from limbsmith.cli import main
from limbsmith.errors import UnsupportedError

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
ROOT = Path(__file__).parents[2]
USERS = ROOT / "tests/languages"
TRIPLETS = {"x86_64": "x86_64-linux-gnu", "aarch64": "aarch64-linux-gnu"}
SOURCES = *limbsmith.catalogue().descriptions, *range(3 * len(FAMILIES))
P = 2**127 - 1
# Its names are keywords, and the formula has more arguments than registers pass.
FORMULA = {
    "inputs": "in, func, len, self, Some, s0, bits, frame",
    "outputs": "type, r",
    "steps": "type = in * func + len; r = self - Some + s0 * bits + 3 * frame",
}
FIELD_OPS = "mul,sqr,add,sub,neg,mul_small,inv,sqrt,select,cswap,equal,from_bytes,to_bytes,move"
TOWER = {
    "name": "tower",
    "modulus": 2**61 - 1,
    "ops": "fp2_mul,fp2_from_bytes,fp2_to_bytes",
    "extensions": {"fp2": {"polynomial": "u^2 + 1"}},
}
HOST = {
    "limbs": [21, 20, 20],
    "word": 64,
    "signed": True,
    "inputs": "2^w",
    "outputs": "2^w",
    "functions": {"loop": {"op": "mul", "arguments": "b, a[2], r, a[0], a[1]"}},
}


def descriptions():
    """Each with the back ends to ask for, which keeps them quick. The first names the crate."""

    field = {"name": "f", "modulus": P, "ops": FIELD_OPS, "formulas": {"move": FORMULA}}
    ring = {"name": "type", "polynomial": "x^70 + 1", "coefficients": 2048, "ops": "mul"}
    binary = {"name": "gf", "polynomial": "x^65 + x^18 + 1", "ops": "mul,from_bytes,to_bytes"}
    return [
        (field, "adx,x64,avx2x4,a64,a64_neon,c64"),
        (small_curve("prime_order")[0], "x64,avx2x4,a64,c64"),
        (ring, "avx2,asimd,c64"),
        ({"name": "big", "bits": 199, "layout": {"limbs": 4}}, "x64,a64,c64"),
        (binary, "vpclmul,pmull,c32"),
        (TOWER, "adx,a64,c32"),
        ({"name": "host", "modulus": 2**61 - 1, "host": HOST}, "x64,a64,c64"),
    ]


def write_project(folder, system):
    fields = [
        limbsmith.generate(table, backends=backends, emit=system, selftest=True)
        for table, backends in descriptions()
    ]
    files = {name: text for each in fields for name, text in each.own_files.items()}
    for name, text in (files | shared_build_files([system], fields)).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return [note for each in fields for note in each.notes]


def any_description(system, source):
    """One of the catalogue by its name, or a random one by its seed."""
    options = {"emit": system, "selftest": True}
    if isinstance(source, str):
        try:
            return limbsmith.generate(source, targets="x86_64,aarch64", **options)
        except UnsupportedError:  # some layouts suit only ARMv7
            return limbsmith.generate(source, **options)
    return next(
        filter(None, (generated(x, **options) for x in count(source, 1000 * len(FAMILIES))))
    )


def generate(*arguments):
    return CliRunner().invoke(main, ["generate", *map(str, arguments)])


def pattern(size, seed):
    """As the users' programs make their inputs."""
    return bytes((seed + 37 * at * at + 11 * at) % 256 * (at < size - 1) for at in range(size))


@cache
def expected():
    """What both users' programs must print."""

    def number(size, seed):
        return int.from_bytes(pattern(size, seed), "little")

    def little(size, *values):
        return b"".join(x.to_bytes(size, "little") for x in values).hex()

    a, b = number(16, 1), number(16, 2)
    lines = {
        "field": little(16, (-(a * b + a - b) * pow(b, -1, P)) ** 2 * 1000 % P),
        "formula": little(16, (a * b + a) % P, (b - a + b * a + 3 * b) % P),
        "chosen": little(16, b, a),
        "integer": little(50, number(25, 3) * number(25, 4)),
        "binary": little(9, Polynomials(2**65 + 2**18 + 1).mul(number(9, 5), number(9, 6))),
    }
    fields = Tower(TOWER)
    x, y = (fields.element(1, [number(8, seed), number(8, seed + 1)]) for seed in (7, 9))
    lines["tower"] = little(8, *(x * y).coefficients(1))
    u, v = ([(seed + 29 * at * at) % 2048 for at in range(70)] for seed in (1, 2))
    cells = (sum(u[j] * v[i - j] * (1 if j <= i else -1) for j in range(70)) for i in range(70))
    lines["ring"] = little(2, *(cell % 2048 for cell in cells))
    table = descriptions()[1][0]
    curve = table["curve"]
    reference = Reference("weierstrass", table["modulus"], curve["a"], curve["b"])

    def multiple(count):
        return reference.encode(*reference.cubic.multiple(count, tuple(curve["base"]))).hex()

    lines["whole"], lines["point"] = multiple(5 * 7), "04" + multiple(5 * 5 * 7 + 3 + 7 * 5 - 1)
    return [f"{label} {text}" for label, text in sorted(lines.items())]


_TRACED = re.compile(r"(?:Trace (\d+):|Stopped \D+) \w+ \[(?:\w+/)?(\w+).*?\] (.*)")


def traced_rounds(emulator, program, *arguments):
    """The blocks that the program's thread runs between each two marks, with their functions."""
    trace, (qemu, *options) = program.with_name("trace"), emulator
    quiet = os.environ | {"GODEBUG": "asyncpreemptoff=1", "GOGC": "off"}
    run(qemu, "-d", "exec,nochain", "-D", trace, *options, program, *arguments, env=quiet)
    blocks = []
    for thread, *block in _TRACED.findall(trace.read_text()):
        if thread:
            blocks.append((thread, *block))
        else:  # another thread stopped this block before it began, and it is listed again
            del blocks[next(at for at in count(-1, -1) if blocks[at][1] == block[0])]
    trace.unlink()
    mark = next(block for block in blocks if block[2] in ("mark", "main.mark"))
    own = [block[1:] for block in blocks if block[0] == mark[0]]
    marks = [at for at, block in enumerate(own) if block == mark[1:]]
    assert len(marks) == 8
    return [own[start:end] for start, end in zip(marks[::2], marks[1::2], strict=True)]


def where_they_part(rounds):
    """The blocks of the first round at which another leaves its path."""
    first, *others = rounds
    assert len(first) > 1000
    return {next(x for x, y in zip_longest(first, z) if x != y) for z in others if z != first}


_ENTRY_AND_PADDING = re.compile(r"endbr64|bti|paciasp|autiasp|int3|udf|\.inst|\.\.\.")


def _functions(path, target):
    """Each one's instructions, with a name or a count in place of every address."""
    text = run(f"{TRIPLETS[target]}-objdump", "-dz", "--no-show-raw-insn", path)
    with open(path, "rb") as file:
        symbols = ELFFile(file).get_section_by_name(".symtab").iter_symbols()
        names = {x["st_value"]: plain_name(x.name) for x in symbols if x.name[:1] not in "$"}
    for name, body in re.findall(r"(?m)^\w+ <(.+)>:\n((?: .*\n)+)", text):
        yield plain_name(name), lambda body=body: _instructions(body, names)


def _instructions(body, names):
    rows = [x.split(":\t", 1) for x in body.splitlines()]
    rows = [(int(at, 16), " ".join(line.split("//")[0].split())) for at, line in rows]
    kept = [row for row in rows if not _ENTRY_AND_PADDING.match(row[1])]

    jumps = {x: int(y.split()[1], 16) for x, y in rows if re.match(r"(jmp|b) \w+ <\w+\+", y)}

    def place(found):
        address = int(found[1], 16)
        while address in jumps:  # which Go's assembler skips
            address = jumps[address]
        if rows[0][0] <= address <= rows[-1][0]:
            return f"@{sum(at < address for at, _ in kept)}"
        return names.get(address, found[0])

    lines, page = [], None
    for _, line in kept:
        if line.startswith("adrp"):
            page = int(line.split()[2], 16)
            continue
        if page is not None:
            head, _, offset = line.rpartition(" #")
            line, page = f"{head} {names[page + int(offset, 16)]}", None
        line = re.sub(r"-?0x\w+\(%rip\)", "", re.sub(r"\b([0-9a-f]+) <.*>", place, line))
        # Go's assembler spells a zero in its own way.
        lines.append(re.sub(r"(movi v\d+)\.(16b|2d)", r"\1", re.sub(r"#0x0$|[xw]zr$", "0", line)))
    return lines


def plain_name(symbol):
    return re.sub(r"^_(\w+)_[0-9a-f]{12}$", r"\1", symbol.removesuffix(".abi0"))


def _constants(path):
    """Each up to the next symbol."""
    with open(path, "rb") as file:
        elf = ELFFile(file)
        symbols = [x for x in elf.get_section_by_name(".symtab").iter_symbols() if x.name]
        for index in {x["st_shndx"] for x in symbols} - {"SHN_UNDEF", "SHN_ABS"}:
            if (section := elf.get_section(index)).name == ".rodata":
                own = [x for x in symbols if x["st_shndx"] == index and x.name[0] != "$"]
                starts = sorted((x["st_value"] - section["sh_addr"], x.name) for x in own)
                data, ends = section.data(), [*(at for at, _ in starts[1:]), None]
                for (start, name), end in zip(starts, ends, strict=True):
                    yield plain_name(name), data[start:end]


def compare_with_proved(binary, folder, target):
    """Gives the functions of the binary that are in the `.S` files, and those that differ."""
    proved = binary.with_name("proved")
    if not (sources := [*folder.glob(f"*_{target}.S")]):
        return set(), {}
    run(
        f"{TRIPLETS[target]}-gcc",
        "-nostdlib",
        "-static",
        "-Wl,-e,0,--unresolved-symbols=ignore-all",
        *sources,
        "-o",
        proved,
    )
    theirs, ours = dict(_functions(binary, target)), dict(_functions(proved, target))
    shared = {x for x in ours.keys() & theirs.keys() if not x.endswith("_has_dit")}
    differing = {}
    for name in shared:
        wanted, found = ours[name](), theirs[name]()
        end = max(at for at, x in enumerate(wanted) if x.startswith(("ret", "jmp", "b "))) + 1
        if pairs := [x for x in zip(wanted[:end], [*found, ""], strict=False) if x[0] != x[1]]:
            differing[name] = pairs[0]
    tables = dict(_constants(binary))
    for name, data in _constants(proved):
        if name in tables and not tables[name].startswith(data.rstrip(b"\0")):
            differing[name] = "its bytes"
    return shared, differing
