"""`sqrt` for any odd prime, by Tonelli and Shanks with a fixed sequence of operations."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from ...description import Description
from ...ir.contract import Contract
from ...ir.procedures import writing as do
from ...ir.procedures.values import Place, Word
from ...maths import numbers
from ...planning.build import Build
from ..unit import Unit, procedure
from .chains import Chain, addition_chain
from .driver import Driver, result_and_operand, total_cost
from .fixed_powers import raise_along


@dataclass(frozen=True)
class RootPlan:
    """For p - 1 = 2^twos * q with q odd."""

    twos: int
    chain: Chain | None  # to (q + 1) / 2 if twos is 1, else to (q - 1) / 2; None if that is 0
    unity: int  # an element of order 2^twos


@lru_cache(maxsize=8)
def plan_root(prime: int) -> RootPlan:
    twos, odd = numbers.split_twos(prime - 1)
    exponent = (odd + 1) // 2 if twos == 1 else (odd - 1) // 2
    unity = prime - 1 if twos == 1 else pow(numbers.least_non_residue(prime), odd, prime)
    chain = addition_chain(exponent) if exponent else None
    return RootPlan(twos, chain, unity)


@procedure
def square_root(u: Unit, r: Place, a: Place) -> Word:
    """r = a root of a, by Tonelli and Shanks. Gives -1, and r = 0, if there is none."""
    plan, root, t = plan_root(u.description.modulus), u.elements("root"), u.elements("t")
    if plan.chain:
        raise_along(u, t if plan.twos > 1 else root, a, plan.chain)
    else:
        u.load(t, "one", 1)
    if plan.twos > 1:
        one, unity, error = map(u.elements, ("one", "unity", "error"))
        do.remark("root^2 = a * error throughout. For a square, each round halves error's order.")
        u.mul(root, t, a)
        u.mul(error, t, root)
        u.load(one, "one", 1)
        u.load(unity, "unity", plan.unity)
        for left in do.down(0, plan.twos - 1, "left", alike=True):
            u.sqr_n(t, error, left)
            u.sub(t, t, one)
            keep = u.is_zero(t)
            u.mul(t, root, unity)
            u.select(root, t, root, keep)
            u.sqr(unity, unity)
            u.mul(t, error, unity)
            u.select(error, t, error, keep)
    u.sqr(t, root)
    u.sub(t, t, a)
    found: Word = u.is_zero(t)
    do.clear(t)
    u.select(t, t, root, found)
    u.carry(r, t)
    return found - 1


class SquareRoot(Driver):
    op = "sqrt"
    calls = ("mul", "sqr", "sqr_n", "sub", "carry", "is_zero", "select", "from_bytes")
    write = staticmethod(square_root)

    def absence(self, description: Description) -> str | None:
        return None if numbers.is_prime(description.modulus) else "for a composite modulus"

    def contract(self, description: Description, build: Build) -> Contract:
        plan = plan_root(description.modulus)
        rounds = plan.twos - 1
        multiplications = len(plan.chain.links) if plan.chain else 0
        multiplications += 2 * plan.twos if rounds else 0
        squarings = (plan.chain.squarings if plan.chain else 0) + rounds * (rounds + 1) // 2 + 1
        cost = total_cost(build, mul=multiplications, sqr=squarings)
        arguments = result_and_operand(build)
        return Contract(self.op, arguments, returns_int=True, cost=cost, scale=build.scale)
