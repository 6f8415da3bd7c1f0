"""Builds generated files for any target, and calls their kernels."""

import os
import platform
import struct
import subprocess
from operator import itemgetter
from pathlib import Path

from scripts.common import read_manifest
from toolchain import STRICT, run, sources

from limbsmith.codegen.targets import ASSEMBLY_TARGETS

CROSS = {name: (f"{x.triplet}-gcc", x.emulator) for name, x in ASSEMBLY_TARGETS.items()}
BOCHS = sorted(Path(__file__).parents[1].glob("bochs/*.[cS]"))
GUARD = bytes(range(0xA0, 0xA8))


def native_target():
    machine = run("cc", "-dumpmachine").split("-")[0]
    return "armv7" if machine.startswith("arm") else machine


def has_features(features):
    flags = set(Path("/proc/cpuinfo").read_text().split()) if platform.system() == "Linux" else ()
    if os.environ.get("LIMBSMITH_BOCHS"):
        flags = {flag for flag in flags if not flag.startswith("avx512")}
    return all(feature in flags for feature in features)


class Program:
    """One target's kernels, linked with runner.c."""

    def __init__(
        self,
        directory,
        target,
        *,
        flags=("-O0",),
        compiler="cc",
        nasm=False,
        wrapper=(),
        listed=itemgetter("kernels"),
    ):
        (path,) = directory.glob("*.json")
        self.manifest = read_manifest(path)
        self.kernels = [k for k in listed(self.manifest) if k["target"] == target]
        self.command = [*wrapper, str(directory / f"runner-{target}")]
        native = target == native_target()
        features = [kernel["features"] for kernel in self.kernels]
        lacking = [not (native and has_features(each)) for each in features]
        # QEMU has no AVX-512, and Bochs gets ADX wrong.
        in_bochs = [
            lacks and target == "x86_64" and "adx" not in each
            for lacks, each in zip(lacking, features, strict=True)
        ]
        if target not in ("c", native_target()):
            compiler, flags = CROSS[target][0], (*flags, "-static")
        if target != "c" and (not native or lacking != in_bochs):
            run(CROSS[target][1], "-version")
            self.command = [CROSS[target][1], "-cpu", "max", *self.command]
        files = sources(directory)
        if nasm:
            (twin,) = directory.glob("*.asm")
            run("nasm", "-f", "elf64", "-Werror", str(twin), "-o", str(directory / "twin.o"))
            files = [*directory.glob("*.c"), directory / "twin.o"]
        calls = directory / "calls.inc"
        text = self._calls()
        if any(in_bochs):
            files, flags = [*files, *BOCHS], (*flags, "-DEMULATED=emulated")
            text += f"const char emulated[] = {{{', '.join(f'{x:d}' for x in in_bochs)}}};\n"
        calls.write_text(text)
        runner = Path(__file__).with_name("runner.c")
        link = [*map(str, files), str(runner), "-x", "c", str(calls), "-o", self.command[-1]]
        run(compiler, "-std=c99", *STRICT, *flags, *link)

    def call(self, requests):
        """Each request is (kernel, values, aliases): a list of words, or a number, per argument.

        `aliases` maps an argument to another whose buffer it shares. Gives (result, values).
        """
        packed = [self._pack(*request) for request in requests]
        stream = b"".join(header + memory for header, memory, _ in packed)
        done = subprocess.run(self.command, input=stream, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr.decode()
        replies, at = [], 0
        for (kernel, _, _), (_, before, places) in zip(requests, packed, strict=True):
            (result,) = struct.unpack_from("<i", done.stdout, at)
            after = done.stdout[at + 4 : at + 4 + len(before)]
            at += 4 + len(before)
            replies.append((result, _unpack(kernel, places, before, after)))
        return replies

    def _pack(self, kernel, values, aliases):
        arguments, places, memory = kernel["args"], {}, bytearray(GUARD)
        room = -(-max(_size(argument) for argument in arguments) // 8) * 8
        for index, argument in enumerate(arguments):
            if argument["type"] == "uint32":
                places[index] = values[index]
            elif index not in aliases:
                places[index] = len(memory)
                memory += b"\x5a" * room + GUARD
        places |= {index: places[other] for index, other in aliases.items()}
        for index, argument in enumerate(arguments):
            if argument["type"] != "uint32" and argument["role"] != "out":
                size = argument["word"] // 8
                data = b"".join((x % 256**size).to_bytes(size, "little") for x in values[index])
                memory[places[index] : places[index] + _size(argument)] = data.ljust(
                    _size(argument), b"\0"
                )
        fields = [self.kernels.index(kernel), len(memory), len(arguments)]
        fields += [places[index] for index in range(len(arguments))]
        return struct.pack(f"<{len(fields)}I", *fields), bytes(memory), places

    def _calls(self):
        lines = [
            f'#include "{self.manifest["header"]}"',
            "int call_kernel(uint32_t kernel, unsigned char *memory, const uint32_t *x) {",
            "(void)memory, (void)x;",
            "switch (kernel) {",
        ]
        for index, kernel in enumerate(self.kernels):
            arguments = ", ".join(
                f"x[{at}]" if argument["type"] == "uint32" else f"(void *)(memory + x[{at}])"
                for at, argument in enumerate(kernel["args"])
            )
            call = f"{kernel['symbol']}({arguments})"
            lines.append(
                f"case {index}: " + (f"return {call};" if kernel["returns"] else f"{call}; break;")
            )
        return "\n".join([*lines, "}", "return 0;", "}", ""])


def _size(argument):
    return argument["word"] // 8 * argument["words"]


def _unpack(kernel, places, before, after):
    values, expected = {}, bytearray(before)
    for index, argument in enumerate(kernel["args"]):
        if argument["role"] != "in":
            span, size = (
                slice(places[index], places[index] + _size(argument)),
                argument["word"] // 8,
            )
            data = expected[span] = after[span]
            words = [data[at : at + size] for at in range(0, len(data), size)]
            minima = [*argument["min"], *["0"] * len(words)]
            values[index] = [
                int.from_bytes(word, "little", signed=int(least, 0) < 0)
                for word, least in zip(words, minima, strict=False)
            ]
    assert bytes(expected) == after, f"{kernel['symbol']} wrote outside its outputs"
    return values
