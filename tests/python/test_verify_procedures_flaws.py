"""Small procedures by hand, each of which is proved without its flaw and refused with it."""

import pytest
from portable import needs_cross_tools
from procedure_files import LADDER, PROVED, SQUARES, A, Files, R, T, first_of, outcome

import limbsmith

pytestmark = needs_cross_tools


@pytest.fixture
def files(tmp_path):
    return lambda target, **options: Files(tmp_path, target, **options)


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
    first_of(each.placements[each.named(SQUARES)], "inlined")["length"] += more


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
