"""The machine that measures: it assembles candidates with its own compiler, and races them."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from operator import truediv
from statistics import median

from .. import resources
from ..codegen.backend import Backend, Kernel
from ..description import Description
from ..errors import InputError
from ..output.render import environment
from .listing import assembly_file
from .shell import Shell

# The `CPU part` of /proc/cpuinfo, which on Arm gives no useful name.
_ARM_PARTS = {
    "0xb76": "ARM1176",
    "0xc07": "Cortex-A7",
    "0xd03": "Cortex-A53",
    "0xd08": "Cortex-A72",
    "0xd0b": "Cortex-A76",
    "0xd0c": "Neoverse N1",
    "0xd4f": "Neoverse V2",
}
# A ratio can differ by several percent from one process to the next, so a race has several.
_RUNS = 3
_IDENTIFY = "head -n 40 /proc/cpuinfo || sysctl -n machdep.cpu.brand_string hw.model"


def connect(remote: str | None) -> Shell:
    lost = InputError("cannot run sh", hint="Name a --cpu, to tune by its model.")
    if remote:
        hint = "Check that ssh logs in there. The same command then resumes."
        lost = InputError(f"ssh could not reach {remote}, or lost it", key="--host", hint=hint)
    return Shell(remote, lost)


class Machine:
    def __init__(self, shell: Shell, launcher: str | None) -> None:
        self._shell = shell
        self._cc = "cc" if shell.remote else os.environ.get("CC") or "cc"
        self._launcher = shlex.join(_words(launcher or ""))
        files = {"probe.c": environment().get_template("tuning/probe.c.j2").render()}
        for name in ("timer.c", "timing.h"):
            files[name] = (resources.TEMPLATES / "tuning" / name).read_text(encoding="utf-8")
        command = f"{self._cc} -o probe probe.c && ./probe >found"
        self._run(command, files, "a C compiler is needed to measure")
        self.target, *self.features = self._run("cat found", {}, "it has no cat").split()
        if self.target != "other":  # where nothing is raced, and the timer's assembly may not build
            self._run(f"{self._cc} -O2 -c timer.c", {}, "cannot build the timer")
        self.cpu = _cpu_name(shell.run(f"({_IDENTIFY}) 2>/dev/null")[1]) or self.target

    def runs(self, backend: Backend) -> bool:
        return backend.target == self.target and set(backend.features) <= set(self.features)

    def race(
        self,
        description: Description,
        kernels: Sequence[tuple[Backend, Kernel]],
        goal: str,
        pairs: int,
    ) -> list[float]:
        """Cycles a call, each through its ratio to the first kernel."""
        contracts = [kernel.contract for _, kernel in kernels]
        size = max(x.words * x.word // 8 * each.lanes for each in contracts for x in each.arguments)
        mode = "alternating" if goal == "latency" and not contracts[0].in_place else goal
        named = {f"limbsmith_candidate_{at}": kernel for at, kernel in enumerate(kernels)}
        files = {"kernels.S": assembly_file(description, named)}
        return self.race_symbols(files, [*named], mode, size, pairs)

    def race_symbols(
        self, files: Mapping[str, str], symbols: Sequence[str], mode: str, size: int, pairs: int
    ) -> list[float]:
        """Functions of those files, each of which takes up to three buffers of this size."""
        files = {**files, "table.c": _table(symbols)}
        self._run(f"{self._cc} -o timer timer.o {' '.join(files)}", files, "cannot build kernels")
        runs = " && ".join([f"./timer {mode} {size} {-(-pairs // _RUNS)}"] * _RUNS)
        self._run(f"{self._launcher} sh -c '{runs}' >times", {}, "cannot run kernels")
        words, count = self._run("cat times", {}, "it has no cat").split(), len(symbols)
        if len(words) != _RUNS * count or not all(re.fullmatch(r"\d+\.\d+", x) for x in words):
            hint = "Give a command that runs its arguments, and prints nothing itself."
            raise InputError("the timer's figures did not come back", key="--launcher", hint=hint)
        columns = [[*map(float, words[at::count])] for at in range(count)]
        return [min(columns[0]) * median(map(truediv, column, columns[0])) for column in columns]

    def _run(self, command: str, files: Mapping[str, str], cause: str) -> str:
        status, output = self._shell.run(command, files)
        if status:
            detail = " ".join(output.splitlines()[:3]) or f"exit status {status}"
            hint = "Install GCC or clang there, or name a --cpu to tune by its model."
            raise InputError(
                f"{cause} on {self._shell.remote or 'this machine'}: {detail}", hint=hint
            )
        return output


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise InputError(str(error).lower(), key="--launcher", hint="Check its quotes.") from None


def _cpu_name(report: str) -> str:
    if part := re.search(r"^CPU part\s*: (\w+)", report, re.MULTILINE):
        return _ARM_PARTS.get(part[1], f"Arm part {part[1]}")
    found = dict(re.findall(r"^(model name|cpu family|model)\s*: (.*)", report, re.MULTILINE))
    if len(found) < 3:
        return report.partition("\n")[0][:60]
    return "{model name} (family {cpu family}, model {model})".format_map(found)


def _table(symbols: Sequence[str]) -> str:
    return (
        "typedef void kernel(void *, const void *, const void *);\n"
        f"kernel {', '.join(symbols)};\n"
        f"kernel *const limbsmith_kernels[] = {{{', '.join(symbols)}}};\n"
        f"const int limbsmith_kernel_count = {len(symbols)};"
    )
