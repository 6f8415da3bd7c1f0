"""Proves one kernel, in any number of builds."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache

from .aarch64 import AArch64
from .armv7 import Arm
from .binary.proof import BinaryProof
from .builds import Build
from .certificate import Certificate
from .configurations.formats import COFF, MACH_O
from .contracts import Contract, routine_contract
from .execution.calling import Call, Marking, Outcome, call
from .execution.machine import Machine
from .execution.marking import Cut
from .execution.routines import Routine
from .findings import Finding, Unproved
from .image import Image
from .integers.promises import show_promises
from .integers.proof import IntegerProof
from .proof import Proof
from .repeats import Footprint
from .specification import RETURNING, Claim, obligations
from .words.graph import Graph
from .x86_64 import X86, Win64

PROCESSORS: Mapping[str, type[Machine]] = {"x86_64": X86, "aarch64": AArch64, "armv7": Arm}


def proof_of(done: Call, claim: Claim, certificate: Certificate) -> Proof:
    """Before its first step."""
    return (BinaryProof if claim.ring.is_binary else IntegerProof)(done, claim, certificate)


class Checker:
    """All builds share one graph. So one that computes the same words needs no second proof."""

    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self._graph = Graph()
        self._footprints: list[Footprint] = []
        self._proved: list[tuple[Certificate, Sequence[Cut], Outcome]] = []

    def recognise(self, build: Build) -> Machine | None:
        """If the build does what one that is proved does: the machine, as that run left it."""
        return self._checked(build, self._recognise(*self._entry(build)))

    def prove(self, build: Build, certificate: Certificate) -> Machine:
        """Raises a `Finding` unless the build meets the contract."""
        machine = self._checked(build, self._prove(*self._entry(build), certificate))
        assert machine
        return machine

    def prove_inlined(self, build: Build, entry: int, certificate: Certificate) -> Machine:
        where = processor_of(build, self.contract.target), image_of(build), entry
        return (self._recognise(*where) or self._prove(*where, certificate)).machine

    def run(self, build: Build, certificate: Certificate) -> Call:
        """For a search to look at. It reads no step, so calls of routines are not yet safe."""
        return self._run(*self._entry(build), certificate)[0]

    def _entry(self, build: Build) -> tuple[type[Machine], Image, int]:
        symbol, image = build.prefix + self.contract.symbol, image_of(build)
        if symbol not in image.symbols:
            raise absent()
        return processor_of(build, self.contract.target), image, image.symbols[symbol]

    def _checked(self, build: Build, footprint: Footprint | None) -> Machine | None:
        if footprint and build.format == MACH_O:
            _check_apple_convention(self.contract, footprint.machine)
        return footprint.machine if footprint else None

    def _recognise(self, processor: type[Machine], image: Image, entry: int) -> Footprint | None:
        for footprint in self._footprints:
            if footprint.fits(processor, image, entry):
                return footprint
        for certificate, cuts, outcome in self._proved:
            with suppress(Finding):
                done, footprint = self._run(processor, image, entry, certificate, cuts)
                if done.outcome == outcome:
                    self._footprints.append(footprint)
                    return footprint
        return None

    def _prove(
        self, processor: type[Machine], image: Image, entry: int, certificate: Certificate
    ) -> Footprint:
        done, footprint = self._run(processor, image, entry, certificate)
        for name, claim in obligations(self.contract, done.outcome).items():
            proof = proof_of(done, claim, certificate)
            proof.replay(certificate.sections.get(name, certificate.steps))
            proof.finish()
            show_promises(proof, certificate.promises)
        self._proved.append((certificate, done.cuts, done.outcome))
        self._footprints.append(footprint)
        return footprint

    def _run(
        self,
        processor: type[Machine],
        image: Image,
        entry: int,
        certificate: Certificate,
        cuts: Sequence[Cut] | None = None,
    ) -> tuple[Call, Footprint]:
        contract, callees = self.contract, dict[int, Footprint]()

        @cache
        def proved(routine: Certificate, address: int) -> Routine:
            where = _private(contract.target), image, address
            checker = _routine_checker(routine, routine_contract(contract, routine.promises))
            footprint = checker._recognise(*where) or checker._prove(*where, routine)
            callees[address] = footprint
            return Routine(checker.contract.arguments, routine.promises, footprint.machine)

        marking = Marking(certificate, proved, cuts)
        returns = contract.op in RETURNING
        done = call(
            processor, self._graph, image, contract, entry, returns=returns, marking=marking
        )
        return done, Footprint(done.machine, callees)


def image_of(build: Build) -> Image:
    if build.doubt or not build.image:
        raise build.doubt or absent()
    return build.image


def processor_of(build: Build, target: str) -> type[Machine]:
    return Win64 if (target, build.format) == ("x86_64", COFF) else PROCESSORS[target]


def absent() -> Unproved:
    return Unproved("readable", "the object has no global symbol of this name")


@lru_cache(maxsize=64)
def _routine_checker(_certificate: Certificate, contract: Contract) -> Checker:
    """Kernels that share a routine share its proof."""
    return Checker(contract)


@cache
def _private(target: str) -> type[Machine]:
    """The processor, with the convention of routines."""
    base = PROCESSORS[target]
    alignment = (
        base.convention.stack_alignment if target == "aarch64" else base.convention.word // 8
    )
    convention = replace(base.convention, preserved=(), red_zone=0, stack_alignment=alignment)
    return type(base.__name__, (base,), {"convention": convention})


def _check_apple_convention(contract: Contract, machine: Machine) -> None:
    """On Arm, Apple departs from the standard convention. The kernel must not notice."""
    values = [(at, each) for at, each in enumerate(contract.arguments) if each.by_value]
    if contract.target == "aarch64":
        # It packs narrow arguments on the stack.
        stacked = range(len(machine.convention.arguments), len(contract.arguments) - 1)
        notices = any(at in stacked and each.word < 64 for at, each in values)
    else:
        # It aligns neither the stack nor a pair of registers beyond a word.
        is_wide = machine.alignment_used > 4 or any(each.word > 32 for _, each in values)
        notices = contract.target == "armv7" and is_wide
    if notices:
        cause = "Apple's convention would pass its arguments or align its stack otherwise"
        raise Unproved("calling convention", cause)
