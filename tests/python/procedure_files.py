"""A toy curve's generated files, which the tests of the checker edit and add procedures to."""

import json
import re
import subprocess
from functools import cache

from running import CROSS

import limbsmith

SCALAR = {"x86_64": "x64", "aarch64": "a64", "armv7": "armv6"}
CURVE = {
    "name": "f",
    "modulus": 2**17 - 1,
    "curve": {"form": "montgomery", "a": 14, "base": [42865], "order": 5477, "cofactor": 24},
}
HOST = {
    "name": "f",
    "modulus": 2**127 - 1,
    "host": {"byte_order": "big", "dispatch": True, "functions": {"invert": {"op": "inv"}}},
}
PROVED = "proved"
# The way into `g` and the way out. Its frame has 64 bytes, and r and a are in saved registers.
FRAMES = {
    "x86_64": (
        "push %rbx; push %r12; sub $72, %rsp; mov %rdi, %rbx; mov %rsi, %r12",
        "mov $512, %r10d; add $72, %rsp; pop %r12; pop %rbx",
        {"r": "rbx", "a": "r12", "k": "rdx"},
        "mov $0, %eax",
    ),
    "aarch64": (
        "stp x19, x20, [sp, #-32]!; str x30, [sp, #16]; sub sp, sp, #64; mov x19, x0; mov x20, x1",
        "mov x9, #512; add sp, sp, #64; ldr x30, [sp, #16]; ldp x19, x20, [sp], #32",
        {"r": "x19", "a": "x20", "k": "x2"},
        "mov x0, #0",
    ),
    "armv7": (
        "push {r4, r5, r6, lr}; sub sp, sp, #64; mov r4, r0; mov r5, r1",
        "mov r3, #512; add sp, sp, #64; pop {r4, r5, r6, lr}",
        {"r": "r4", "a": "r5", "k": "r2"},
        "mov r0, #0",
    ),
}
BATCH, LADDER, COMB = "f_neg_batch_@", "f_scalarmult_@", "f_scalarmult_base_@"
SQUARES = "limbsmith_f_@_square_repeatedly"
R, A, T = (["at", name, 0, 8] for name in "rat")


@cache
def generated(target, is_host):
    if is_host:
        return limbsmith.generate(HOST, targets=target).files
    backends, ops = f"{SCALAR[target]},c64", "scalarmult,scalarmult_base,sqr_n,neg"
    return limbsmith.generate(CURVE, targets=target, backends=backends, ops=ops).files


def count(code):
    return len([x for x in code.split(";") if x.strip()])


class Files:
    """What `generate` wrote for one target. In a name, @ stands for the back end."""

    def __init__(self, directory, target, *, is_host=False):
        self.directory, self.target = directory, target
        self.name, files = f"f_{target}.S", generated(target, is_host)
        self.source, self.manifest = files[self.name], json.loads(files["f.json"])
        rows = (x.split(" ", 2) for x in files["f.certificates"].splitlines())
        self.certificates = {row[1]: row[2] for row in rows if row[0] == target}
        self.steps = {each["symbol"]: each for each in self.manifest["procedures"]}
        self.placements = {
            x: json.loads(y) for x, y in self.certificates.items() if x in self.steps
        }

    def named(self, text):
        return text.replace("@", SCALAR[self.target])

    def span(self, symbol):
        pattern = (
            rf"(?s)\nlimbsmith_begin (LIMBSMITH_SYMBOL\()?{self.named(symbol)}\b.*?\nlimbsmith_end"
        )
        return re.search(pattern, self.source).span()

    def edit(self, symbol, pattern, replacement):
        """The first match within that function."""
        start, end = self.span(symbol)
        body = re.sub(pattern, self.named(replacement), self.source[start:end], count=1)
        assert body != self.source[start:end]
        self.source = self.source[:start] + body + self.source[end:]

    def add(self, *blocks, enter="", leave="", clear="", parameters=(), **keys):
        """Defines g(r, a, k), where k is a secret. A block is its statements and its code.

        `enter` ends the way in, `leave` starts the way out, and `clear` starts the wiping.
        """
        way_in, way_out, homes, result = FRAMES[self.target]
        narrow = {"x86_64": "mov %edx, %edx", "aarch64": "mov w2, w2"}.get(self.target, "")
        jump, size = "jmp" if self.target == "x86_64" else "b", 4 if self.target == "armv7" else 8
        lines = [way_in, narrow, enter, "nop", *(code for _, code in blocks), result]
        lines += [leave, way_out, f"{jump} g_wipe"]
        lines = ["", "limbsmith_begin LIMBSMITH_SYMBOL(g)", *lines, "g_wipe:", clear]
        lines += [f"{jump} limbsmith_f_wipe", "limbsmith_end LIMBSMITH_SYMBOL(g)"]
        start, _ = self.span("limbsmith_f_wipe")
        if self.target != "x86_64":  # for Apple, a semicolon starts a comment
            lines = [line.replace("; ", "\n") for line in lines]
        self.source = self.source[:start] + self.named("\n".join(lines)) + self.source[start:]
        pointer = {"unit": size, "size": size}
        steps = {
            "symbol": "g",
            "op": "g",
            "target": self.target,
            "file": self.name,
            "features": [],
            "in_place": False,
            "parameters": [
                {"name": "r", **pointer, "written": True},
                {"name": "a", **pointer, "like": ["f_neg_@", 1]},
                {"name": "k"},
                *parameters,
            ],
            "buffers": {"t": [size, 16]},
            "constants": {},
            "result": None,
            "blocks": [*({"do": statements} for statements, _ in blocks), {"do": []}],
        }
        self.steps["g"] = json.loads(self.named(json.dumps(steps | keys)))
        self.placements["g"] = {
            "frame": 64,
            "spills": [32, 48, 48],
            "buffers": {"t": 48},
            "homes": dict(homes),
            "blocks": [
                *({"length": count(code), "live": "r a k"} for _, code in blocks),
                {"length": 1, "live": ""},
            ],
        }

    def write(self, symbol):
        """The manifest has only what that function needs."""
        needed, pending = {self.named("f_neg_@")}, [symbol]
        while pending:
            needed.add(name := pending.pop())
            pending += {*re.findall(r"\w+", json.dumps(self.steps.get(name, 0)))} - needed
        manifest = self.manifest | {
            "files": [],
            "kernels": [x for x in self.manifest["kernels"] if x["symbol"] in needed],
            "procedures": [y for x, y in self.steps.items() if x in needed],
        }
        texts = self.certificates | {x: json.dumps(y) for x, y in self.placements.items()}
        lines = ["format 1", *(f"{self.target} {x} {y}" for x, y in texts.items())]
        (self.directory / "f.certificates").write_text("\n".join(lines))
        (self.directory / "f.json").write_text(json.dumps(manifest))
        (self.directory / self.name).write_text(self.source)

    def assemble(self):
        command = [CROSS[self.target][0], "-c", self.name, "-o", "f.o"]
        return subprocess.run(command, cwd=self.directory, capture_output=True, text=True)

    def verdict(self, symbol="g", *, every_format=False):
        """`PROVED`, or else the property and the cause."""
        self.write(symbol := self.named(symbol))
        if every_format:
            report = limbsmith.verify(self.directory, jobs=1, timeout=10)
        else:
            done = self.assemble()
            assert done.returncode == 0, done.stderr
            report = limbsmith.verify_object(
                self.directory / "f.o", self.directory / "f.json", jobs=1, timeout=10
            )
        return outcome(*(x for x in report.verdicts if x.symbol == symbol))


def outcome(verdict):
    return PROVED if verdict.status == PROVED else f"{verdict.property}: {verdict.cause}"


def first_of(placement, key):
    return next(block for block in placement["blocks"] if block.get(key))
