"""Swaps generated kernels into real libraries, and runs those libraries' own tests on them."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from . import catalogue
from .catalogue import Field
from .common import HarnessError, run_main
from .hosts import HOSTS, damage
from .hosts.host import Host, Run, Swap, Tools
from .hosts.race import Race
from .runner import launcher, qemu
from .runs import write_run


class Trial:
    """One profile in one host."""

    def __init__(self, host: Host, swap: Swap, field: Field) -> None:
        self.host, self.swap, self.field = host, swap, field
        self.assembly, self.functions = self._ours()
        self.figures: dict[str, dict[str, float]] = {}
        self._printed: dict[str, str] = {}  # by the host as it was shipped

    def _ours(self) -> tuple[str, list[str]]:
        """The assembly, and the functions in it that the host calls."""
        text = self.field.assembly(self.host.tools.arch, ".S").read_text(encoding="utf-8")
        return text, [function["symbol"] for function in self.field.manifest["host"]]

    def run(self, *, timed: bool) -> None:
        race = Race(self.host, self.swap)
        self._install({})
        self._expect("as shipped")
        timed = timed and not self._launcher(self.swap.tests[0])
        if timed:
            race.keep(is_shipped=True)
        self._install({self.swap.assembly: self.assembly})
        self._expect(f"with {self.swap.profile}")
        if timed:
            race.keep(is_shipped=False)
        unreached = []
        for function in self.functions:
            self._install(self._broken(function))
            if self._failure():
                self._say(f"fails with a broken {function}, as it must")
            else:
                unreached.append(function)
        self._check_reached(unreached)
        for x in race.results() if timed else ():
            self._say(f"{x.label}: {x.before:.1f}/s before, {x.after:.1f}/s after, {x.ratio:.2f}x")
            counters = {"seconds": 1 / x.after, "seconds_vs_shipped": x.ratio}
            self.figures[f"{self.host.name}/{x.label}/api"] = counters

    def _broken(self, function: str) -> dict[str, str]:
        """The files in which this function is wrong, and no other."""
        swap, arch = self.swap, self.host.tools.arch
        kernels = [k for k in self.field.manifest["kernels"] if k["target"] == arch]
        symbols = [k["symbol"] for k in kernels if k.get("implements") == function]
        if self.field.is_ring:  # its multiplications are all in its leaves
            helpers = self.field.manifest["helpers"]
            symbols = [k["symbol"] for k in helpers if k["target"] == arch and "toeplitz" in k]
        if symbols:
            return {swap.assembly: damage.with_broken_kernels(self.assembly, symbols)}
        if not swap.spare:
            raise HarnessError(f"{swap.profile} has no kernel for {function} on {arch}")
        copies = damage.with_broken_entry(self.assembly, function, self.functions)
        return dict(zip((swap.assembly, swap.spare), copies, strict=True))

    def _check_reached(self, unreached: list[str]) -> None:
        for function in unreached:
            twin = function.removesuffix("_alt") + "_alt" * (not function.endswith("_alt"))
            if self.host.reaches_both_twins or twin not in self.functions or twin in unreached:
                raise HarnessError(f"{self.host.name} passes its tests with a broken {function}")
            self._say(f"calls {twin} on this core, and not {function}")

    def _install(self, assembly: Mapping[str, str]) -> None:
        """Leaves the host as it was shipped, or else with these files for its own functions."""
        host, swaps = self.host, self.host.swaps()
        names = [edit.file for swap in swaps for edit in swap.edits]
        names += [file for x in swaps for file in (x.assembly, x.spare, host.c_source) if file]
        files = {file: host.original(file) for file in names}
        if assembly:
            files |= {edit.file: host.edited(edit) for edit in self.swap.edits}
            files |= assembly
            # Only a profile with dispatch needs more than its one file.
            if host.c_source and self.field.manifest.get("dispatch"):
                sources = [path.resolve() for path in self.field.c_sources()]
                files[host.c_source] = "".join(f'#include "{path}"\n' for path in sources)
                files[host.c_source] += f"/* {sum(path.stat().st_mtime for path in sources)} */\n"
        for file, text in files.items():
            host.put(file, text)
        host.build(for_speed=False)

    def _launcher(self, test: Run) -> list[str]:
        tools = self.host.tools
        if test.emulated_core:
            return qemu(tools.arch, test.emulated_core)
        return launcher(tools.arch, self.host.root / test.command[0]) if tools.triplet else []

    def _failure(self) -> str:
        for test in self.swap.tests:
            result = self.host.execute(test, self._launcher(test))
            if result.returncode != 0:
                return f"{' '.join(test.command)}:\n{result.stdout[-2000:]}"
            shipped = self._printed.setdefault(test.command[0], result.stdout)
            if test.is_repeatable and (result.stdout != shipped or not shipped):
                return f"{' '.join(test.command)}: it does not print what the untouched library did"
        return ""

    def _expect(self, state: str) -> None:
        if failure := self._failure():
            raise HarnessError(f"{self.host.name}, {state}, fails {failure}")
        self._say(f"passes its tests {state}")

    def _say(self, text: str) -> None:
        print(f"{self.host.name}: {text}", flush=True)


class CrateTrial(Trial):
    """A curve's crate in a host that is written in Rust."""

    def _ours(self) -> tuple[str, list[str]]:
        catalogue.mirror(self.field.folder, self.host.root / self.swap.crate)
        return (self.host.root / self.swap.assembly).read_text(encoding="utf-8"), ["scalarmult"]

    def _broken(self, function: str) -> dict[str, str]:
        return {self.swap.assembly: damage.all_broken(self.assembly, function)}


def chosen_swaps(names: Sequence[str], tools: Tools) -> Iterator[tuple[Host, Swap]]:
    """A name is a host's, or one profile's. No names means all."""
    hosts = [kind(tools) for kind in HOSTS]
    known = [x for host in hosts for x in (host.name, *(swap.profile for swap in host.swaps()))]
    if unknown := [name for name in names if name not in known]:
        raise HarnessError(
            f"{unknown[0]} is no host or profile for {tools.arch}. Choose from: {', '.join(known)}"
        )
    for host in hosts:
        is_wanted = not names or host.name in names
        if is_wanted and not host.swaps():
            print(f"{host.name}: skipped, since {host.unfit}")
        yield from ((host, x) for x in host.swaps() if is_wanted or x.profile in names)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hosts", nargs="*", help="or profiles; the default is all of them")
    parser.add_argument("--arch", required=True)
    parser.add_argument("--compiler", required=True)
    parser.add_argument("--cross", default="", metavar="TRIPLET")
    parser.add_argument("--generator", required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--untimed", action="store_true")
    parser.add_argument("--json", type=Path, required=True)
    options = parser.parse_args()
    tools = Tools(options.arch, options.compiler, options.cross, options.jobs)
    figures: dict[str, dict[str, float]] = {}
    for host, swap in chosen_swaps(options.hosts, tools):
        host.prepare()
        flags = ["--emit", "cargo", "--ops", "scalarmult"] * bool(swap.crate)
        (field,) = catalogue.generate([swap.profile], options.generator, options.jobs, flags)
        trial = (CrateTrial if swap.crate else Trial)(host, swap, field)
        trial.run(timed=not options.untimed)
        figures |= trial.figures
    if figures:
        write_run(options.json, options.arch, figures)
    return 0


if __name__ == "__main__":
    run_main(main)
