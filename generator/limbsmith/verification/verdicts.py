"""Comes to a verdict on one kernel, in each configuration of each file that holds it.

It is proved only if the checker accepts a certificate: the generator's, or failing that a search's.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from time import process_time

from . import testing
from .check.builds import Build
from .check.certificate import Certificate, read_certificate
from .check.configurations.formats import ELF
from .check.contracts import Contract
from .check.cyclic.forms import Piece
from .check.cyclic.kernels import RingChecker
from .check.execution.calling import Outcome
from .check.execution.machine import Machine
from .check.findings import Fault, Finding, Unproved
from .check.kernel import Checker, absent
from .check.specification import CHOOSING, claims
from .deadline import within
from .manifests import Hints
from .report import Status, Verdict
from .search import find_certificate


class Verifier:
    def __init__(self, contract: Contract, hints: Hints, timeout: float | None) -> None:
        self._contract, self._hints, self._timeout = contract, hints, timeout
        self._checker = (RingChecker if contract.ring else Checker)(contract)
        self._doubted: list[tuple[Outcome, Finding]] = []
        self._searched = False
        self.proved: dict[Build, Machine] = {}

    @property
    def effect(self) -> tuple[Piece, ...]:
        """What a ring's kernel has been found to do."""
        return (isinstance(self._checker, RingChecker) and self._checker.effect) or ()

    def verdict(self, path: Path, builds: Sequence[Build]) -> Verdict:
        contract, start = self._contract, process_time()
        machines: list[Machine] = []
        findings: list[tuple[Finding, str]] = []
        try:
            with within(self._timeout):
                self._try_each(builds, machines, findings)
        except Unproved as late:
            findings.append((late, ""))
        if all(build.format != ELF for build in builds):
            findings.append((absent(), ELF))
        seconds = round(process_time() - start, 4)
        head = contract.symbol, path.name, contract.target
        verdict = Verdict(*head, "proved", contract.constant_time, seconds=seconds, path=str(path))
        if findings:
            return faulted(verdict, *findings[0])
        return replace(
            verdict,
            configurations=tuple(x.name for x in builds),
            skips_stack_page=any(machine.skips_page for machine in machines),
            searched=self._searched,
        )

    def _try_each(
        self, builds: Sequence[Build], machines: list[Machine], findings: list[tuple[Finding, str]]
    ) -> None:
        for build in builds:
            try:
                machines.append(self._checker.recognise(build) or self._prove(build))
                self.proved[build] = machines[-1]
            except Fault as fault:
                findings[:] = [(fault, build.name)]
                return
            except Finding as finding:
                findings.append((finding, build.name))
            except (RecursionError, MemoryError):
                findings.append((Unproved("result", "the proof is too large"), build.name))

    def _prove(self, build: Build) -> Machine:
        if self._contract.ring:
            return self._checker.prove(build, Certificate())
        suspect = None
        try:
            return self._checker.prove(build, self._stored())
        except (Finding, RecursionError, MemoryError, AssertionError) as doubt:
            # This says nothing yet of the kernel, which may have been edited and be right.
            if isinstance(doubt, Unproved) and doubt.subject == "result" and doubt.site:
                suspect = doubt
        outcome = self._checker.run(build, Certificate()).outcome
        for earlier, finding in self._doubted:
            if outcome == earlier:
                raise finding
        try:
            return self._by_search(build, outcome, suspect)
        except Finding as finding:
            self._doubted.append((outcome, finding))
            raise

    def _stored(self) -> Certificate:
        """A copy of limbs needs no steps."""
        if self._contract.op in CHOOSING:
            return Certificate()
        return read_certificate(self._hints.certificates, self._contract.symbol)

    def _by_search(self, build: Build, outcome: Outcome, suspect: Unproved | None) -> Machine:
        """`suspect` is the step at which the certificate stopped. It says best where a slip is."""
        wanted = claims(self._contract, outcome)
        # With a failing input in hand, a search serves only to find the instruction at fault.
        fault = testing.failing_input(wanted, trials=None if suspect else 1)
        doubt = suspect
        if not (fault and suspect):
            try:
                found = find_certificate(self._checker, build, self._hints, is_brief=bool(fault))
                machine = self._checker.prove(build, found)
            except Unproved as latest:
                doubt = suspect or latest
            else:
                if fault:
                    raise AssertionError(f"a kernel was proved although {fault.cause}")
                self._searched = True
                return machine
        assert doubt
        doubt.site = doubt.site or testing.last_site(wanted[0])
        if fault := fault or (None if suspect else testing.failing_input(wanted)):
            fault.site = doubt.site if suspect else fault.site or doubt.site
            raise fault
        raise doubt


def faulted(verdict: Verdict, finding: Finding, configuration: str) -> Verdict:
    status: Status = "failed" if isinstance(finding, Fault) else "unproved"
    return replace(
        verdict,
        status=status,
        property=finding.subject,
        cause=finding.cause,
        instruction=finding.site,
        input={x: [hex(word) for word in y] for x, y in finding.example.items()} or None,
        configurations=(configuration,) if configuration else (),
    )
