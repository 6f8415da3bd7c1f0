"""`verify` proves the procedures that are generated, and none whose files were edited to break."""

import json
import re

import pytest
from portable import needs_cross_tools
from procedure_files import BATCH, CURVE, LADDER, PROVED, Files, first_of
from proving import verify_generated
from running import CROSS

import limbsmith

pytestmark = needs_cross_tools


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


PLACEMENTS = {
    "buffers overlap": (lambda x: x["buffers"].update(p=x["buffers"]["r"]), "overlap"),
    "spills overlap": (lambda x: x.update(spills=[0, *[x["frame"]] * 2]), "overlap"),
    "a shared home": (lambda x: x["homes"].update(place=x["homes"]["swapped"]), "one place"),
    "a home in a buffer": (lambda x: x["homes"].update(out=x["buffers"]["k"]), "one place"),
    "a held home": (
        lambda x: x["homes"].update(place=first_of(x, "held")["held"][0][3]),
        "one place",
    ),
    "a long frame": (lambda x: x.update(frame=4000), "memory: its frame reaches"),
    "a saved register": (lambda x: x.update(frame=x["frame"] + 16), "initialised: it reads"),
    "not live": (lambda x: x["blocks"][3].update(live=""), "steps: the"),
    "not held": (lambda x: first_of(x, "held").pop("held"), "steps:"),
    "not inlined": (lambda x: first_of(x, "inlined").pop("inlined"), "steps: the number of calls"),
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
