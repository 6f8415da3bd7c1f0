"""Copies of generated kernels, each with one instruction changed."""

import json
import re
import subprocess
from typing import NamedTuple

from running import CROSS
from toolchain import run

_CARRIES = {
    "x86_64": {"adc": "add", "sbb": "sub", "adcx": "add", "adox": "adcx"},
    "aarch64": {"adc": "add", "adcs": "adds", "sbc": "sub", "sbcs": "subs", "adds": "add"},
    "armv7": {"adc": "add", "adcs": "adds", "sbc": "sub", "sbcs": "subs", "adds": "add"},
}
_ALIKE = [
    "add sub or xor and",
    "adc sbb",
    "shr sar shl",
    "mul imul",
    "cmovne cmove",
    "add sub orr eor bic",
    "adcs sbcs",
    "lsr asr lsl",
    "umulh smulh",
    "madd msub",
    "umlal smlal umaal umull",
    "ushr sshr usra",
    "vpaddq vpsubq vpaddd vpor vpxor",
    "vpmuludq vpmuldq",
    "vpsrlq vpsllq",
    "pxor por pand",
    "vmlal.u32 vmlal.s32 vmull.u32 vmlsl.u32",
    "veor vorr vand",
]
_REGISTER = re.compile(r"%(?:r\d+|r[a-d]x|r[sd]i|rbp|[xyz]mm\d+)\b|\b[xwrvdq]\d+\b")
_IMMEDIATE = re.compile(r"(?<=[$#])-?(?:0x[0-9a-f]+|\d+)")
_BRANCH = {
    "x86_64": "test {0}, {0}; jz 9f; nop; 9: ",
    "aarch64": "cbz {0}, 9f; nop; 9: ",
    "armv7": "teq {0}, #0; beq 9f; nop; 9: ",
}


class Mutant(NamedTuple):
    row: dict  # of the manifest
    kind: str
    before: str
    after: str
    body: list
    certificate: str = ""  # in place of the original's


def _bank(register):
    return re.sub(r"\d+|(?<=%r).*", "", register)


def _changes(target, line, registers, chance):
    """One change of each kind that suits the instruction."""
    mnemonic, _, operands = line.strip().partition(" ")
    if mnemonic in _CARRIES[target]:
        yield "carry", f"{_CARRIES[target][mnemonic]} {operands}"
    if others := [x for group in _ALIKE if mnemonic in group.split() for x in group.split()]:
        yield "opcode", f"{chance.choice([x for x in others if x != mnemonic])} {operands}"
    if numbers := list(_IMMEDIATE.finditer(line)):
        match = chance.choice(numbers)
        value = int(match[0], 0)
        value = chance.choice([value + 1, value - 1, value >> 1, 2 * value + 1])
        yield "mask or shift", line[: match.start()] + str(value) + line[match.end() :]
    if names := list(_REGISTER.finditer(line)):
        match = chance.choice(names)
        other = chance.choice([x for x in registers if _bank(x) == _bank(match[0])])
        yield "register", line[: match.start()] + other + line[match.end() :]
        if _bank(match[0]) in ("%r", "x", "r") and chance.random() < 0.3:
            yield "branch", _BRANCH[target].format(match[0]) + line
    if chance.random() < 0.3:
        yield "deletion", "nop"


def mutants(directory, target, chance):
    """Every instruction of every kernel gets its changes. They come in random order."""
    manifest = json.loads((directory / "f.json").read_text())
    found, compiler = [], CROSS[target][0]
    source = directory / f"f_{target}.S"
    text = subprocess.run([compiler, "-E", "-P", source], capture_output=True, text=True).stdout
    loops = {each["symbol"] for each in manifest.get("procedures", ())}
    rows = (x for x in manifest["kernels"] if x["file"] == source.name and x["symbol"] not in loops)
    for row in rows:
        pattern = rf"(?s)\nlimbsmith_begin {row['symbol']}\b[^\n]*\n(.*?)\nlimbsmith_end"
        lines = [x.strip() for x in re.search(pattern, text)[1].splitlines() if x.strip()]
        body = [x for x in lines if not x.startswith((".cfi", "limbsmith_"))]
        registers = sorted(set(_REGISTER.findall("\n".join(body))))
        for at, line in enumerate(body):
            for kind, changed in _changes(target, line, registers, chance):
                if changed.split() != line.split():
                    found.append(Mutant(row, kind, line, changed, (body, at)))
    chance.shuffle(found)
    return found


def unchanged(mutant):
    return mutant._replace(kind="none", after=mutant.before)


def without_globals(source, target):
    """The file's text for ELF, with every function made local."""
    return re.sub(r"\.(globl|hidden) .*", "", run(CROSS[target][0], "-E", "-P", source)) + "\n"


def install(directory, target, chosen):
    """Makes them the only kernels of the directory, for ELF alone. Gives those that assemble."""
    source, manifest = directory / f"f_{target}.S", directory / "f.json"
    named = {f"mutant{at}": x for at, x in enumerate(chosen)}
    # The originals stay as local functions, for the sake of their routines.
    original = without_globals(source, target)
    while True:
        lines = [*original.splitlines(), ".text", ".arch armv7-a; .fpu neon" * (target == "armv7")]
        places = {}
        for symbol, mutant in named.items():
            body, at = mutant.body
            lines += [f".p2align 4; .type {symbol}, %function; {symbol}:"]
            places[len(lines) + at + 1] = symbol
            lines += [*body[:at], mutant.after, *body[at + 1 :]]
        source.write_text("\n".join([*lines, ""]))
        command = [CROSS[target][0], "-c", source, "-o", directory / "trial.o"]
        done = subprocess.run(command, capture_output=True, text=True)
        refused = {places.get(int(x)) for x in re.findall(r"\.S:(\d+):", done.stderr)} - {None}
        if not refused:
            assert done.returncode == 0, done.stderr
            break
        named = {symbol: mutant for symbol, mutant in named.items() if symbol not in refused}
    for path in (*directory.glob("*.c"), *directory.glob("*.asm")):
        path.unlink()
    list_only(directory, named)
    with (directory / json.loads(manifest.read_text())["header"]).open("a") as header:
        for symbol, mutant in named.items():
            header.write(f"__typeof__({mutant.row['symbol']}) {symbol};\n")
    return named


def list_only(directory, named):
    """These become the only global functions, and the only kernels in the manifest."""
    rows = [mutant.row | {"symbol": symbol} for symbol, mutant in named.items()]
    source = directory / rows[0]["file"]
    text = re.sub(r"\.globl .*\n", "", source.read_text())
    source.write_text(f"{text}.globl {', '.join(named)}\n")
    manifest = json.loads((directory / "f.json").read_text()) | {"files": [], "procedures": []}
    (directory / "f.json").write_text(json.dumps(manifest | {"kernels": rows}))
    # A mutant keeps its original's certificate, unless it has one of its own.
    target, path = rows[0]["target"], directory / "f.certificates"
    if texts := certificates(directory, target):
        texts |= {x: y.certificate or texts.get(y.row["symbol"], "") for x, y in named.items()}
        lines = (f"{target} {symbol} {text}" for symbol, text in texts.items() if text)
        path.write_text("\n".join(["format 1", *lines, ""]))


def certificates(directory, target):
    """The text of each kernel's and each routine's, by its symbol."""
    path = directory / "f.certificates"
    rows = (line.split(" ", 2) for line in path.read_text().splitlines()) if path.exists() else ()
    return {row[1]: row[2] for row in rows if row[0] == target}


def remove_certificates(directory):
    """Those of the kernels. No search stands in for a procedure's."""
    path, manifest = directory / "f.certificates", json.loads((directory / "f.json").read_text())
    kept = {each["symbol"] for each in manifest.get("procedures", ())}
    lines = [x for x in path.read_text().splitlines() if kept.intersection(x.split()[1:2])]
    path.write_text("\n".join(["format 1", *lines, ""]))
