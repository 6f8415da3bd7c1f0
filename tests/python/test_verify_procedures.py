"""`verify` proves the procedures that are generated, and none that breaks a claim.

Most cases edit a toy curve's files. Those that need exact control of the registers add a small
procedure `g` to them, and show first that it is proved without its flaw.
"""

import json
import os
import re
import subprocess
from functools import cache
from random import Random

import pytest
from mutation import _REGISTER, _changes
from portable import needs_cross_tools
from proving import verify_generated
from running import CROSS, native_target
from toolchain import run

import limbsmith

pytestmark = needs_cross_tools

MUTANTS = 120 if os.environ.get("LIMBSMITH_LONG") else 10  # for each target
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


@pytest.fixture
def files(tmp_path):
    return lambda target, **options: Files(tmp_path, target, **options)


@pytest.mark.parametrize("target", CROSS)
def test_what_is_generated_is_proved(target, tmp_path):
    backends = "x64,avx2x4,c64" if target == "x86_64" else ()
    limbsmith.generate(CURVE, targets=target, backends=backends).write(tmp_path)
    procedures = json.loads((tmp_path / "f.json").read_text())["procedures"]
    public = {each["symbol"] for each in procedures if "op" in each}
    assert {each.symbol for each in verify_generated(tmp_path)} > public > set()


BATCH, LADDER, COMB = "f_neg_batch_@", "f_scalarmult_@", "f_scalarmult_base_@"
SQUARES = "limbsmith_f_@_square_repeatedly"
# The target, the function to edit, a pattern, its replacement, and how the verdict starts.
EDITS = [
    ("x86_64", BATCH, r"jne ", "je ", "steps: the condition"),
    ("aarch64", BATCH, r"b.ne +\w+", "b.ne .-4", "steps: the target of a jump"),
    ("armv7", BATCH, r"beq ", "b ", "steps: a jump"),
    ("x86_64", BATCH, r"f_neg_x64\), 2", "f_carry_x64), 2", "steps: the call of"),
    ("aarch64", BATCH, r"mov +x1, x\d+", "mov x1, x0", "steps: an argument"),
    ("armv7", BATCH, r"(add +r\d+, r\d+), #8", r"\1, #4", "steps: the value of"),
    ("x86_64", BATCH, r"mov +\$0, %eax", "nop", "steps: the result"),
    ("armv7", BATCH, r"(mov +r3, )", r"mov r0, r4; \1", "steps: the result"),
    ("x86_64", BATCH, r"pop +%rbx", "pop %rcx", "calling convention: rbx"),
    ("aarch64", BATCH, r"ldr +x30,", "ldr x3,", "calling convention: x30"),
    ("armv7", BATCH, r"pop +{r4,", "pop {r2,", "calling convention: r4"),
    ("x86_64", BATCH, r"\$\d+, %r10d", "$16, %r10d", "wiping: it does not overwrite"),
    ("aarch64", BATCH, r"b +limbsmith_f_wipe", "ret", "wiping: it does not overwrite"),
    ("armv7", LADDER, r"(?s)(.*mov +r3, )#\w+", r"\1#144", "wiping: it does not overwrite"),
    ("x86_64", "limbsmith_f_wipe", r"xor +%r9d, %r9d", "", "wiping: it does not clear r9"),
    ("aarch64", "limbsmith_f_wipe", r"stp +xzr, xzr", "stp xzr, x3", "wiping: it stores"),
    ("armv7", "limbsmith_f_wipe", r"mov +r12, #0", "", "wiping: it changes a register"),
    ("x86_64", BATCH, r"(sub +)\$\d+, %rsp", r"\1$8240, %rsp", "memory: it skips a page"),
    ("x86_64", LADDER, r"cmovne .*", "jne 2b", "steps: a branch"),
    ("armv7", LADDER, r"movne .*", "ldrne r0, [sp]", "steps: a conditional instruction"),
    ("aarch64", LADDER, r"(csel .*) eq", r"\1 ne", "steps: what is left in"),
    ("x86_64", LADDER, r"movzbl +(\d+\(%rsp,)", r"movzbl 1+\1", "steps: a load"),
    ("aarch64", LADDER, r"(strb +w\d+, \[sp, #)\d+", r"\g<1>200", "memory: an address"),
    ("armv7", LADDER, r"(?s)(inlined \*/.*?lsr .*?)#17", r"\1#16", "result"),
    ("x86_64", "f_neg_@", r"\n +ret", "\nmov $0, %ebx; ret", "steps: it calls f_neg_x64, which"),
    ("aarch64", "limbsmith_f_restore_timing", r"msr .*", "", "calling convention: the mode"),
]


@pytest.mark.parametrize(("target", "symbol", "pattern", "new", "wanted"), EDITS)
def test_edited_code(files, target, symbol, pattern, new, wanted):
    each = files(target)
    each.edit(symbol, pattern, new)
    public = LADDER if symbol == LADDER or "timing" in symbol else BATCH
    assert (found := each.verdict(public)).startswith(wanted), found


def test_code_that_only_win64_has(files):
    each = files("x86_64")
    each.source = each.source.replace("    mov     %rsi, %rdx\n.endif", "mov %rdi, %rdx\n.endif")
    assert each.verdict(BATCH) == PROVED
    assert each.verdict(BATCH, every_format=True).startswith("steps: an argument")


@pytest.mark.parametrize(
    ("target", "change"),
    [("x86_64", r"\1\2 2 +"), ("aarch64", r".data; \1\2"), ("armv7", r"\1 .byte 0; \2")],
)
def test_edited_constants(files, target, change):
    each, pattern = files(target), r"(limbsmith_f_constant_curve:.*\n)(\s*\.\w+)"
    each.source, made = re.subn(pattern, change, each.source)
    assert made == 1
    assert each.verdict(LADDER).startswith("steps: the constant limbsmith_f_constant_curve")


def _first(placement, key):
    return next(block for block in placement["blocks"] if block.get(key))


PLACEMENTS = {
    "buffers overlap": (lambda x: x["buffers"].update(p=x["buffers"]["r"]), "overlap"),
    "spills overlap": (lambda x: x.update(spills=[0, *[x["frame"]] * 2]), "overlap"),
    "a shared home": (lambda x: x["homes"].update(place=x["homes"]["swapped"]), "one place"),
    "a home in a buffer": (lambda x: x["homes"].update(out=x["buffers"]["k"]), "one place"),
    "a held home": (
        lambda x: x["homes"].update(place=_first(x, "held")["held"][0][3]),
        "one place",
    ),
    "a long frame": (lambda x: x.update(frame=4000), "memory: its frame reaches"),
    "a saved register": (lambda x: x.update(frame=x["frame"] + 16), "initialised: it reads"),
    "not live": (lambda x: x["blocks"][3].update(live=""), "steps: the"),
    "not held": (lambda x: _first(x, "held").pop("held"), "steps:"),
    "not inlined": (lambda x: _first(x, "inlined").pop("inlined"), "steps: the number of calls"),
    "a short block": (lambda x: x["blocks"][1].update(length=1), "steps: what is left in"),
    "a block too few": (lambda x: x["blocks"].pop(), "cannot be read"),
}


@pytest.mark.parametrize(("target", "name"), list(zip([*CROSS] * 4, PLACEMENTS, strict=True)))
def test_edited_placements(files, target, name):
    each, (change, wanted) = files(target), PLACEMENTS[name]
    change(each.placements[each.named(LADDER)])
    assert wanted in each.verdict(LADDER)


SECRET = ["load", ["at", "scalar", 0, 1]]
SECRET_BIT = ["&", SECRET, 1]
# A block that comes first in the ladder's steps, and how the verdict starts.
UNSAFE = [
    ({"do": [], "if": ["==", SECRET, 0], "goto": 1}, "constant time: a branch"),
    ([["set", "x", ["load", ["at", "point", 0, 1, [SECRET_BIT, 1]]]]], "constant time: an address"),
    ([["set", "x", ["load", ["at", "point", 1, 1, [2, 1]]]]], "memory: an access"),
    ([["set", "x", ["load", ["at", "point", 0, 1, [["-", 0, 1], 1]]]]], "memory: an index"),
    ([["set", "x", ["load", ["at", "k", 0, 1]]]], "initialised: it may read k"),
    ([["set", "x", "y"]], "initialised: y"),
    ([["store", ["at", "point", 0, 1], 0]], "memory: it writes point"),
    ([["store", ["at", "out", 0, 1], 0], ["set", "x", SECRET]], "aliasing: it reads scalar"),
    ([["set", "x", [">>", 1, SECRET]]], "bounds: a shift"),
    ([["store", "c", -1], ["call", "f_sqr_@", None, "c", "c"]], "bounds: a may be outside"),
    ([["call", "f_sqr_@", None, "c", "c"]], "initialised: a may be outside"),
    ([["call", "f_to_bytes_@", None, ["at", "out", 0, 2], "c"]], "memory: out is not of the size"),
    ([["swap", ["at", "k", 0, 2], ["at", "k", 1, 2], 1]], "aliasing: k and k"),
    ([["swap", ["at", "k", 0, 2], ["at", "k", 2, 2], 2]], "bounds: what steers"),
]


@pytest.mark.parametrize(("at", "case"), list(enumerate(UNSAFE)))
def test_unsafe_steps(files, at, case):
    each, (block, wanted) = files(("x86_64", "armv7")[at % 2]), case
    steps = each.steps[each.named(LADDER)]
    element = json.dumps(["at", "fixed", 0, steps["buffers"]["fixed"][1]])
    text = json.dumps(block if isinstance(block, dict) else {"do": block})
    steps["blocks"][0] = json.loads(each.named(text).replace('"c"', element))
    assert each.verdict(LADDER).startswith(wanted)


@pytest.mark.parametrize("hint", [None, [1, 17], [1, 2]])
def test_no_hint_hides_a_loop_that_runs_too_far(files, hint):
    each = files("aarch64")
    blocks = each.steps[each.named(LADDER)]["blocks"]
    loop = next(block for block in blocks if "alike" in block)
    counter, *_ = loop.pop("alike")
    loop |= {"alike": [counter, *hint]} if hint else {}
    loop["do"][0] = ["set", counter, ["+", counter, 1]]
    assert each.verdict(LADDER).startswith("memory: an")


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        (lambda x: x[0].update({"if": ["==", "count", 1]}), "memory: it may use r"),
        (lambda x: x[2].update({"if": [">=", "count", 2]}), "steps: it may return before"),
        (lambda x: x[2]["do"].pop(0), "initialised: part of r"),
    ],
)
def test_an_array_call_does_each_item_and_no_more(files, change, wanted):
    each = files("armv7")
    change(each.steps[each.named(BATCH)]["blocks"])
    assert each.verdict(BATCH).startswith(wanted)


@pytest.mark.parametrize(
    ("target", "symbol", "pattern", "new", "wanted"),
    [
        ("x86_64", "invert", r"SYMBOL\(invert_x64", "SYMBOL(f_to_bytes_x64", "memory|initialised"),
        ("x86_64", "invert", r"call .*", "ret", "calling convention: it does not pass"),
        ("x86_64", "limbsmith_f_ask", r"pop +%rsi", "pop %rax", "calling convention: it does not"),
        ("x86_64", "limbsmith_f_ask", r"pop +%rbx", "pop %rax", "calling convention: rbx"),
        ("x86_64", "limbsmith_f_ask", r"%r11d, (limbsmith_f_l)", r"%r9d, \1", "memory: it keeps"),
        ("aarch64", "limbsmith_f_ask", r"ldp +x0, x1", "ldp x1, x0", "calling convention: it does"),
        ("armv7", "invert", r"tst ", "mov r1, r0; tst ", "calling convention: it does not pass"),
        ("armv7", "invert", r"tst +r12", "tst r1", "initialised"),
    ],
)
def test_edited_dispatchers(files, target, symbol, pattern, new, wanted):
    each = files(target, is_host=True)
    each.edit(symbol, pattern, new)
    assert re.match(wanted, each.verdict("invert"))


@pytest.mark.parametrize("target", CROSS)
def test_a_dispatcher_may_only_jump_to_listed_functions_that_are_proved(files, target):
    each = files(target, is_host=True)
    assert each.verdict("invert") == PROVED
    chooses = each.steps["invert"]["chooses"]
    last = chooses.pop()
    assert re.match("memory|initialised|features|calling convention", each.verdict("invert"))
    chooses.append(last)
    each.edit(last, r"(jmp|b) +limbsmith_f_wipe\w*", "bx lr" if target == "armv7" else "ret")
    assert each.verdict("invert").startswith("wiping")


def test_a_dispatcher_is_not_passed_over_where_it_is_an_indirect_function(files):
    each = files("armv7", is_host=True)
    indirect = (
        "#if defined(__ELF__) && defined(__linux__)\n.type invert, %gnu_indirect_function\n#endif"
    )
    each.edit("invert", "limbsmith_end", rf"{indirect}\n\g<0>")
    assert each.verdict("invert", every_format=True).startswith("readable")


def pair(files, target, make, harmless, harmful, **options):
    """`make` edits the files, given either. Gives the verdict on the harmful."""
    verdicts = []
    for variant in (harmless, harmful):
        make(each := files(target), variant)
        verdicts.append(each.verdict(**options))
    assert verdicts[0] == PROVED
    return verdicts[1]


COPY = {
    "x86_64": ([["copy", R, A]], "mov (%r12), %rax; mov %rax, (%rbx)"),
    "aarch64": ([["copy", R, A]], "ldr x0, [x20]; str x0, [x19]"),
    "armv7": ([["copy", [*R[:3], 4], [*A[:3], 4]]], "ldr r0, [r5]; str r0, [r4]"),
}
NEGATE = [["call", "f_neg_@", None, R, A]]
CALL = {
    "x86_64": "mov %rbx, %rdi; mov %r12, %rsi; call f_neg_@",
    "aarch64": "mov x0, x19; mov x1, x20; bl f_neg_@",
}
BIT = [["set", "k", ["&", "k", 1]]], "and $1, %rdx"
MOVE = "mov (%rbx), %rax; test %rdx, %rdx; cmovne (%r12), %rax; mov %rax, (%rbx)"
CLEAR = [["clear", R]], "movq $0, (%rbx)"
# It keeps a word in xmm5, unless the caller's stack is aligned to 32 bytes.
BY_ALIGNMENT = (
    "lea -8(%rsp), %r10; mov %r10, %r11; and $-32, %r11; sub %r11, %r10; cmp $16, %r10; je 9f;"
    "movq {}, %xmm5; 9:"
)


def test_a_bit_that_is_an_expression_is_not_taken_for_zero(files):
    def make(each, move):
        each.add(CLEAR, BIT, ([["move", R, A, move[0], []]], move[1]))

    assert "no variable" in pair(files, "x86_64", make, ("k", MOVE), (["&", "k", 1], ""))


def test_a_secret_bit_may_not_choose_a_spill(files):
    def make(each, place):
        each.add(CLEAR, BIT, ([["move", R, A, "k", []]], f"{MOVE}; mov %rax, {place}"))

    found = pair(files, "x86_64", make, "32(%rsp)", "32(%rsp,%rdx,8)")
    assert found.startswith("constant time: an address")


def test_two_variable_shifts_do_not_cancel(files):
    def make(each, second):
        code = (
            f"ldr x0, [x20]; lsr x3, x0, x4; lsr x5, x0, {second}; eor x0, x0, x3; eor x0, x0, x5"
        )
        each.add(([["copy", R, A]], f"{code if second else 'ldr x0, [x20]'}; str x0, [x19]"))

    assert pair(files, "aarch64", make, "", "x6").startswith("steps: what is left in r")


def test_every_operand_of_a_secret_accumulation_is_checked(files):
    def make(each, offset):
        factor = ["load", ["at", "a", offset, 4]]
        steps = [["set", "x", "k"], ["set", "y", "k"], ["accumulate", "x", "y", factor, "k"]]
        each.add(COPY["armv7"], (steps, f"ldr r0, [r5, #{offset}]"))

    assert pair(files, "armv7", make, 0, 400).startswith("memory: an access may lie outside a")


# Each sets k to 1 if k is even, and else to 2. The condition is left open, and then come a right
# one and a wrong one.
SELECTS = {
    "x86_64": ("mov $2, %eax; test $1, %dl; mov $1, %edx; cmov{} %rax, %rdx", "ne", "e"),
    "aarch64": ("mov x0, #1; mov x3, #2; tst x2, #1; csel x2, x0, x3, {}", "eq", "ne"),
    "armv7": ("mov r0, #2; tst r2, #1; mov r2, #1; mov{} r2, r0", "ne", "eq"),
}


@pytest.mark.parametrize("target", SELECTS)
def test_a_select_may_not_be_turned_round(files, target):
    code, right, wrong = SELECTS[target]

    def make(each, condition):
        steps = [["set", "k", ["select", ["&", "k", 1], 1, 2]]]
        each.add((steps, code.format(condition)), COPY[target])

    assert pair(files, target, make, right, wrong).startswith("steps: the value of k")


@pytest.mark.parametrize("operands", [("k", 0, 1), (0, "k", 1), (1, 0, "k")])
def test_a_select_is_as_secret_as_any_operand(files, operands):
    each = files("x86_64")
    index = ["&", ["select", *operands], 1]
    each.add(COPY["x86_64"], ([["set", "x", ["load", ["at", "t", 0, 8, [index, 8]]]]], ""))
    assert each.verdict().startswith("constant time: an address")


def test_a_call_loses_the_upper_half_of_a_saved_vector(files):
    def make(each, lane):
        code = f"mov v8.d[{lane}], x2; {CALL['aarch64']}; mov x2, v8.d[{lane}]"
        saves = {"enter": "str d8, [sp, #88]", "leave": "ldr d8, [sp, #88]"}
        each.add((NEGATE, code), COPY["aarch64"], **saves, features=["asimd"])

    assert pair(files, "aarch64", make, 0, 1).startswith("steps: the value of k")


def test_a_call_loses_a_vector_that_the_block_never_wrote(files):
    def make(each, masks):
        add, sub = (f"movq %xmm5, %rax; {verb} %rax, %r12;" * masks for verb in ("add", "sub"))
        code = f"mov %rbx, %rdi; mov %r12, %rsi; {add} call f_neg_@; {sub}"
        each.add((NEGATE, code), COPY["x86_64"])
        each.placements["g"]["blocks"][1]["live"] = "r a"

    assert pair(files, "x86_64", make, False, True).startswith("steps: the value of a")


def test_a_register_that_a_callee_clears_saves_nothing(files):
    def make(each, leave):
        each.edit("f_neg_@", r"\n +ret", "\npxor %xmm5, %xmm5; ret")
        code = f"{CALL['x86_64']}; mov $0, %r13d" if leave else CALL["x86_64"]
        clear = "vpxor %xmm5, %xmm5, %xmm5"
        each.add(
            (NEGATE, code), enter="movq %r13, %xmm5", leave=leave, clear=clear, features=["avx"]
        )

    found = pair(files, "x86_64", make, "", "movq %xmm5, %r13")
    assert found.startswith("calling convention: r13")


def test_the_way_out_may_not_assume_an_alignment(files):
    def make(each, grain):
        each.add(COPY["x86_64"])
        rounded = f"mov %rsp, %rcx; and $-{grain}, %rcx; mov 72(%rcx), %r12; add $80, %rsp"
        each.edit("g", r"add \$72, %rsp; pop %r12", rounded)

    assert pair(files, "x86_64", make, 16, 32).startswith("memory: it depends on how")


def test_a_procedure_without_calls_aligns_its_stack_on_aarch64(files):
    def make(each, size):
        spill = f"{COPY['aarch64'][1]}; str x0, [sp, #32]"
        enter, leave = (f"{verb} sp, sp, #{size}" for verb in ("sub", "add"))
        each.add(([["copy", R, A]], spill), enter=enter, leave=leave)

    assert pair(files, "aarch64", make, 16, 8).startswith("calling convention: the stack pointer")


def test_the_stack_is_only_aligned_to_a_word_on_armv7(files):
    def make(each, hint):
        code = f"vmov.i32 d0, #0; add r0, sp, #48; vst1.32 {{d0}}, [r0{hint}]"
        blocks = COPY["armv7"], ([["clear", T]], code)
        each.add(*blocks, enter=".arch armv7-a; .fpu neon", clear="vmov.i32 d0, #0")
        each.steps["g"]["features"] = ["neon"]

    assert pair(files, "armv7", make, "", ":64").startswith("memory: it needs t to be aligned")


def test_a_secret_argument_is_not_left_in_the_callers_frame(files):
    def make(each, offset):
        more = [{"name": "fourth"}, {"name": "fifth"}]
        each.add(COPY["armv7"], enter=f"str r2, [sp, #{offset}]", parameters=more)

    assert pair(files, "armv7", make, 0, 80).startswith("wiping: it copies an argument")


def test_every_lane_of_a_vector_is_cleared(files):
    def make(each, clear):
        code = "vpbroadcastq (%r12), %ymm1; vmovq %xmm1, (%rbx)"
        each.add(([["copy", R, A]], code), clear=clear, features=["avx2"])

    found = pair(files, "x86_64", make, "vpxor %xmm1, %xmm1, %xmm1", "pxor %xmm1, %xmm1")
    assert found.startswith("wiping: it does not clear zmm1")


def test_two_arguments_that_are_read_and_written_may_be_one(files):
    def make(each, in_place):
        code = "mov (%rbx), %rax; xor %rax, (%r12); xor (%r12), %rax; mov %rax, (%rbx)"
        each.add(([["swap", R, A, 1]], f"{code}; xor %rax, (%r12)"), in_place=in_place)
        for at, parameter in enumerate(each.steps["g"]["parameters"][:2]):
            parameter |= {"written": True, "like": ["f_cswap_x64", at]}

    assert pair(files, "x86_64", make, False, True).startswith("aliasing: r and a may overlap")


def test_part_of_an_output_is_lost_by_writing_an_input(files):
    def make(each, in_place):
        half = ["at", "r", 0, 8]
        steps = [["store", half, 0], ["store", A, 0], ["store", ["at", "r", 8, 8], ["load", half]]]
        code = "movq $0, (%rbx); movq $0, (%r12); mov (%rbx), %rax; mov %rax, 8(%rbx)"
        each.add((steps, code), in_place=in_place)
        each.steps["g"]["parameters"][0]["size"] = 16
        each.steps["g"]["parameters"][1] |= {"written": True, "like": ["f_cswap_x64", 0]}

    assert pair(files, "x86_64", make, False, True).startswith("aliasing: it reads r")


def lengthen_inlined(each, more):
    _first(each.placements[each.named(SQUARES)], "inlined")["length"] += more


def test_an_inlined_kernel_leaves_the_stack_pointer_alone(files):
    """A signal at that moment would overwrite the frame."""

    def make(each, register):
        each.edit(SQUARES, r"inlined \*/", rf"\g<0> add $64, {register}; sub $64, {register}")
        lengthen_inlined(each, 2)

    found = pair(files, "x86_64", make, "%r11", "%rsp", symbol="f_sqr_n_@")
    assert found.startswith("steps: the stack pointer moves")


def test_an_inlined_kernel_ends_at_the_same_byte_in_each_build(files):
    """Where two skipped instructions are one, the count takes in an instruction that runs."""
    each, start = (
        files("x86_64"),
        r"\g<0> jmp 8f\n#ifdef __APPLE__\nxchg %ax, %ax\n#else\nnop; nop\n",
    )
    each.edit(SQUARES, r"inlined \*/", start + "#endif\n8:")
    each.edit(SQUARES, r"(?s)(.*)(\n +sub +\$1,)", r"\1\n#ifdef __APPLE__\nud2\n#endif\2")
    lengthen_inlined(each, 3)
    assert "does not run straight" in each.verdict("f_sqr_n_@", every_format=True)


def test_a_wiping_routine_is_not_recognised_by_its_text(files):
    """The branch has one target in both builds, but on Apple's systems that skips the clearing."""

    def make(each, on_apple):
        each.add(([["copy", R, A]], "ldr d1, [x20]; str d1, [x19]"), features=["asimd"])
        lines = [
            ".p2align 16\ng_page:",
            f"#ifdef __APPLE__\n{on_apple}\n#else\nnop\n#endif",
            "g_wipe: cbz xzr, g_page + 8",
            "movi v1.2d, #0",
        ]
        each.edit("g", "g_wipe:", "\n".join(lines))

    found = pair(files, "aarch64", make, "nop", "", every_format=True)
    assert found.startswith("wiping: it does not clear v1")


def test_what_apple_may_assume_is_not_assumed_of_a_copy(files, tmp_path):
    each, copies = files("armv7"), tmp_path / "copies"
    each.add(COPY["armv7"])
    anywhere = each.source.replace("mov r0, #0\n", ".arch armv7-a\nmovw r0, #0\n")
    each.edit(
        "g", "mov r0, #0", "#ifdef __APPLE__\n.arch armv7-a\nmovw r0, #0\n#else\n\\g<0>\n#endif"
    )
    each.write("g")
    copies.mkdir()
    (copies / each.name).write_text(anywhere)
    verdicts = limbsmith.verify(tmp_path, copies, jobs=1, timeout=10).verdicts
    first, second = (outcome(x) for x in verdicts if x.symbol == "g")
    assert first == PROVED and second.startswith("features: it needs armv7")


@pytest.mark.parametrize(
    ("symbol", "secret", "wanted"),
    [("f_carry_@", "(%rsi)", "steps: it calls f_carry"), (SQUARES, "%rdx", "wiping: it does not")],
)
def test_a_callee_may_not_hide_a_secret_for_some_alignments(files, symbol, secret, wanted):
    each = files("x86_64")
    each.edit(symbol, "endbr64", f"endbr64; {BY_ALIGNMENT.format(secret)}")
    assert each.verdict("f_sqr_n_@").startswith(wanted)


def test_the_routines_of_the_mode_probe_the_stack(files):
    def make(each, size):
        code = f"sub sp, sp, #{size}; str xzr, [sp]; add sp, sp, #{size}"
        each.edit("limbsmith_f_restore_timing", "cbz ", rf"{code}; \g<0>")
        each.edit(LADDER, r"(?s)(.*)mov\w* +x9, #.*?\n", r"\1mov x9, #16384\n")

    assert pair(files, "aarch64", make, 16, 8192, symbol=LADDER).startswith("memory: it skips")


@pytest.mark.parametrize("routine", ["fix", "restore"])
def test_no_path_through_the_routines_of_the_mode_hides_a_secret(files, routine):
    def make(each, hiding):
        asking = "mov %rdx, %r8; push %rbx; cpuid; pop %rbx; test %eax, %eax; jz 8f; jmp 9f; 8:"
        routines = """
            fix: stmxcsr -4(%rsp); mov -4(%rsp), %eax; movl $0x1fbf, -4(%rsp); ldmxcsr -4(%rsp); ret
            restore: mov %edi, -4(%rsp); ldmxcsr -4(%rsp); ret
        """.replace(f"{routine}:", f"{routine}: {asking}; {hiding}; 9:")
        fix = [["call", "fix", "k"]], "call fix; mov %eax, %edx"
        restore = [["call", "restore", None, "k"]], "mov %rdx, %rdi; call restore"
        each.add(fix, COPY["x86_64"], restore, timing=["fix", "restore"])
        each.edit("g", "g_wipe:", rf"{routines}\g<0>")
        for blocks in (each.steps["g"]["blocks"], each.placements["g"]["blocks"]):
            blocks.pop()  # the mode is restored in the last
        blocks[-1]["length"] += 1

    found = pair(files, "x86_64", make, "nop", "movq %r8, %xmm5")
    assert found.startswith("wiping: it does not clear zmm5")


DRIVER = """
#include <stdio.h>
int f_scalarmult_@(void *, void *, void *), f_scalarmult_base_@(void *, void *);
int main(void) {
    unsigned long long x = 1;
    for (int i = 0; i < 300; i++) {
        unsigned long long k = (x = x * 6364136223846793005 + 1) >> 40, u = i < 4 ? i : x >> 16;
        unsigned long long first = 0, second = 0;
        printf("%d ", f_scalarmult_@(&first, &k, &u));
        printf("%d ", f_scalarmult_base_@(&second, &k));
        printf("%llx %llx %llx %llx\\n", first, second, k, u);
    }
}
"""


def results(each, text=DRIVER):
    """Of the object that was last verified."""
    compiler, emulator = CROSS[each.target]
    driver, program = each.directory / "driver.o", str(each.directory / "program")
    if not driver.exists():
        driver.with_suffix(".c").write_text(each.named(text))
        run(compiler, "-O1", "-c", str(driver.with_suffix(".c")), "-o", str(driver))
    run(compiler, "-static", str(driver), str(each.directory / "f.o"), "-o", program)
    command = [program] if each.target == native_target() else [emulator, "-cpu", "max", program]
    return subprocess.run(command, capture_output=True, check=True, timeout=20).stdout


def mutants(each, chance):
    """Each is a public procedure, and the text with one instruction changed in what that runs."""
    found, lines = [], each.source.split("\n")
    in_combs = ((COMB, local) for local in ("look_up", "sum_block", ""))
    for public, local in ((LADDER, "invert"), (LADDER, ""), *in_combs):
        start, end = each.span(f"limbsmith_f_@_{local}" if local else public)
        registers = sorted(set(_REGISTER.findall(each.source[start:end])))
        first, is_win64 = each.source.count("\n", 0, start) + 1, False
        for at, line in enumerate(lines[first : each.source.count("\n", 0, end)], first):
            is_win64 = line == "#if LIMBSMITH_WIN64" if line.startswith("#") else is_win64
            if re.match(r" +(?!limbsmith_)[a-z]", line) and not is_win64:
                for kind, new in _changes(each.target, line, registers, chance):
                    if kind != "branch" and new.split() != line.split():
                        found.append((public, at, new))
    chance.shuffle(found)
    return ((x, "\n".join([*lines[:at], new, *lines[at + 1 :]]), new) for x, at, new in found)


@pytest.mark.parametrize("target", CROSS)
def test_a_mutant_that_is_proved_gives_the_same_results(files, target):
    each, verdicts = files(target), []
    assert each.verdict(LADDER) == each.verdict(COMB) == PROVED
    wanted = results(each)
    for public, source, line in mutants(each, Random(target)):
        each.source = source
        each.write(each.named(public))
        if each.assemble().returncode == 0:
            verdicts.append(each.verdict(public))
            assert verdicts[-1] != PROVED or results(each) == wanted, line
        if len(verdicts) == MUTANTS:
            break
    print(f"{target}: {verdicts.count(PROVED)} of {len(verdicts)} mutants are proved")
    assert len(verdicts) == MUTANTS > 2 * verdicts.count(PROVED)


# A procedure's shift by a variable has no value in the model, only its operands. These are the
# forms that the model takes for that shift, with their code to put the count where it is needed.
SHIFTS = {
    "x86_64": [
        "mov %rdx, %rcx; mov (%r12), %rax; shr %cl, %rax",
        "mov %rdx, %rcx; mov (%r12), %rax; mov %rax, (%rsp); shrq %cl, (%rsp); mov (%rsp), %rax",
    ],
    "aarch64": ["ldr x0, [x20]; lsr x0, x0, x2"],
    "armv7": ["ldr r0, [r5]; lsr r0, r0, r2", "ldr r0, [r5]; mov r1, #0; orr r0, r1, r0, lsr r2"],
}
SHIFTER = """
#include <stdint.h>
int g(uintptr_t *, const uintptr_t *, uint32_t);
int main(void) {
    for (uint32_t k = 0; k < 300; k++) {
        uintptr_t r, a = (uintptr_t)0xfedcba9876543211 - k;
        if (g(&r, &a, k) || r != a >> k % (8 * sizeof a)) return 1;
    }
}
"""


@pytest.mark.parametrize(("target", "code"), [(x, y) for x in SHIFTS for y in SHIFTS[x]])
def test_a_shift_by_a_variable_is_the_processors(files, target, code):
    each, size = files(target), 4 if target == "armv7" else 8
    mask, store = {
        "x86_64": ("and $63, %rdx", "mov %rax, (%rbx)"),
        "aarch64": ("and x2, x2, #63", "str x0, [x19]"),
        "armv7": ("and r2, r2, #31", "str r0, [r4]"),
    }[target]
    shift = ["store", [*R[:3], size], [">>", ["load", [*A[:3], size]], "k"]]
    each.add(([["set", "k", ["&", "k", 8 * size - 1]]], mask), ([shift], f"{code}; {store}"))
    assert each.verdict() == PROVED
    assert results(each, SHIFTER) == b""
    each.edit("g", "shr|lsr", "sar" if target == "x86_64" else "asr")
    assert each.verdict().startswith("readable: a shift or shuffle is steered")
