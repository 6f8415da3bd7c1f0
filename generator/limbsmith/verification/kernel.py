"""Verifies one kernel, in each of the files that hold it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from time import process_time

from . import testing
from .aarch64 import AArch64
from .armv7 import Arm
from .contracts import Contract
from .execution.calling import Call, call
from .execution.machine import Machine
from .findings import Fault, Finding, Unproved
from .image import Image
from .outline.prover import OutlineProver
from .outline.steps import Outline, read_outline
from .proof import prove, prove_by
from .report import Status, Verdict
from .specification import RETURNING, claims
from .words.graph import Graph
from .x86_64 import X86

PROCESSORS: Mapping[str, type[Machine]] = {"x86_64": X86, "aarch64": AArch64, "armv7": Arm}


class Checker:
    """Twins share one graph. So a twin that computes the same words needs no second proof."""

    def __init__(self, contract: Contract, timeout: float | None) -> None:
        self._timeout = timeout
        self._contract = contract
        self._graph = Graph()
        self._proved: list[Call] = []
        self._doubted: list[tuple[Call, Unproved]] = []

    def check(self, file: str, image: Image | Finding) -> Verdict:
        contract, start = self._contract, process_time()
        finding = image if isinstance(image, Finding) else self._finding(image)
        head = contract.symbol, file, contract.target
        seconds = round(process_time() - start, 4)
        if finding is None:
            return Verdict(*head, "proved", contract.constant_time, seconds=seconds)
        example = {x: [hex(word) for word in y] for x, y in finding.example.items()} or None
        status: Status = "failed" if isinstance(finding, Fault) else "unproved"
        verdict = Verdict(*head, status, contract.constant_time, finding.subject, finding.cause)
        return replace(verdict, instruction=finding.site, input=example, seconds=seconds)

    def _finding(self, image: Image) -> Finding | None:
        if any(self._repeats(earlier.machine, image) for earlier in self._proved):
            return None
        suspect = None
        try:
            self._proved.append(self._by_outline(image))
            return None
        except (Finding, RecursionError, MemoryError) as doubt:
            # This says nothing yet of the kernel, which may have been edited and be right.
            if isinstance(doubt, Unproved) and doubt.subject == "result" and doubt.site:
                suspect = doubt
        try:
            done = self._call(image)
            if all(done.outcome != earlier.outcome for earlier in self._proved):
                self._prove(done, suspect)
        except Finding as finding:
            return finding
        except (RecursionError, MemoryError):
            return Unproved("result", "the proof is too large")
        self._proved.append(done)
        return None

    def _call(self, image: Image, outline: Outline | None = None) -> Call:
        contract = self._contract
        processor, returns = PROCESSORS[contract.target], contract.op in RETURNING
        return call(processor, self._graph, image, contract, returns=returns, outline=outline)

    def _by_outline(self, image: Image) -> Call:
        contract = self._contract
        if contract.kind == "binary" or contract.lanes > 1:
            raise Unproved("result", "only integers have outlines")
        done = self._call(image, read_outline(contract.outlines, contract.symbol))
        if all(done.outcome != earlier.outcome for earlier in self._proved):
            (claim,) = claims(contract, done.outcome)
            prove_by(claim, OutlineProver(contract, done, claim.inputs).show, self._timeout)
        return done

    def _prove(self, done: Call, suspect: Unproved | None) -> None:
        """`suspect` is the step at which the outline stopped, which says best where a slip is."""
        for earlier, doubt in self._doubted:
            if done.outcome == earlier.outcome:
                raise doubt
        wanted = claims(self._contract, done.outcome)
        if suspect and (fault := testing.counterexample(wanted[0], [])):
            fault.site = suspect.site
            raise fault
        try:
            prove(wanted, self._timeout)
        except Unproved as doubt:
            self._doubted.append((done, suspect or doubt))
            raise suspect or doubt from None

    def _repeats(self, earlier: Machine, image: Image) -> bool:
        """Whether the kernel, and all that it can reach, is the same bytes as a proved one."""
        entry, trace = image.symbols.get(self._contract.symbol), earlier.trace
        if entry == trace[0].address and image.sections == earlier.image.sections:
            return True
        if entry is None or earlier.uses_own_address or trace[-1].text != "ret":
            return False
        size = trace[-1].address + 1 - trace[0].address
        return image.read(entry, size) == earlier.image.read(trace[0].address, size)
