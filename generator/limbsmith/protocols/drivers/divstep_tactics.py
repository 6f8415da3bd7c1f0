"""The choices that change the speed and the size of an inversion, but not its result."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..unit import Unit
from ..words import is_assembly, multiplier_bits
from .divstep_numbers import remainder_limbs

_WHOLE_RUN = 20  # no run has more steps
_UNROLLED_LIMBS = 9


@dataclass(frozen=True)
class DivstepTactics:
    selects: bool  # whether a step chooses by conditional moves, or by masks
    stretch: int  # the most steps that come between two shares of the work on long numbers
    unrolled_steps: int  # in a turn of the loop over a stretch. There is no loop for one turn.
    unrolled_limbs: int  # a number with more is worked on in a loop

    def __str__(self) -> str:
        """As a plan has it."""
        how = "selects" if self.selects else "masks"
        return f"{how} {self.stretch}.{self.unrolled_steps}.{self.unrolled_limbs}"


def default_tactics(u: Unit) -> DivstepTactics:
    """Masks are as short as moves where shifts are free, and C has nothing else.

    Steps in line double the code, and gain 5 to 10% on Zen 3 if the limbs are in line too. On Arm
    that has not been measured, so the loops stay.
    """
    selects = is_assembly(u) and u.word == 64
    if u.backend.target == "x86_64" and _limbs(u) <= _UNROLLED_LIMBS:
        return DivstepTactics(selects, 4, 4, _UNROLLED_LIMBS)
    return DivstepTactics(selects, _WHOLE_RUN, 1, _UNROLLED_LIMBS)


def alternative_tactics(u: Unit) -> list[DivstepTactics]:
    """Each differs from the default in one respect."""
    default, limbs = default_tactics(u), _limbs(u)
    loops = (2, 2), (4, 4), (7, 1), (10, 5), (_WHOLE_RUN, 1), (_WHOLE_RUN, 3)
    found = [replace(default, stretch=x, unrolled_steps=y) for x, y in loops]
    found.append(replace(default, selects=not default.selects))
    if limbs <= 2 * _UNROLLED_LIMBS:
        most = 0 if limbs <= default.unrolled_limbs else 2 * _UNROLLED_LIMBS
        found.append(replace(default, unrolled_limbs=most))
    return [each for each in found if each != default]


def chosen_tactics(u: Unit) -> DivstepTactics:
    """A plan can only pick among the alternatives."""
    wanted = u.scope.inversions.get(u.backend.name)
    return next((x for x in alternative_tactics(u) if str(x) == wanted), default_tactics(u))


def _limbs(u: Unit) -> int:
    return remainder_limbs(u.description.bits, multiplier_bits(u))
