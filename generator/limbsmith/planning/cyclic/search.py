"""Finds the trees that obey a decomposition, and completes what it leaves open.

Each size keeps its few cheapest trees. They are ranked at the root, where it is known how many
lanes stay idle and how much stack they take.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeVar

from ...description.model import Cyclic, Decomposition, Rule
from ...errors import InputError, UnsupportedError
from ...ir.cyclic.datapath import Datapath, rounded
from ...ir.cyclic.ends import element_length, matrix_passes
from ...ir.cyclic.forms import BLOCKS, CELL, WHOLE, Form, toeplitz_form, too_few_spare_bits
from ...ir.cyclic.leaves import Unrolled
from ...ir.cyclic.levels import Leaf, Level, Node, kept, scratch
from .costs import Model, leaf_cycles, leaf_instructions

T = TypeVar("T")
Wish = Decomposition | None  # None leaves the choice to the search

SCHOOLBOOK = Decomposition("schoolbook")
_PLAIN = SCHOOLBOOK.name, "clmul"
_IN_LANES = "tmvp2", "tmvp3"
_STEPS = 4, 8, 64  # a short y keeps the products short, and a long one is cheaper to shift by
_STACK_ELEMENTS, _LEAST_STACK = 19, 42_000  # what the buffers should stay within
_MOST_STACK = 4  # times that
_MOST_ROW_REGISTERS = 6  # as many again hold the vector
_MOST_WASTE = 64  # times the multiplies of the schoolbook


@dataclass(frozen=True, eq=False)
class RingPlan:
    root: Level
    cycles: float  # modelled
    muladd_depth: int  # the levels that `muladd` interpolates once, which the stack may limit

    @property
    def decomposition(self) -> Decomposition:
        return decomposition_of(self.root)


def decomposition_of(node: Node | Unrolled) -> Decomposition:
    if isinstance(node, Leaf):
        return decomposition_of(node.tree)
    if not node.form:
        return SCHOOLBOOK
    if node.form in (WHOLE, BLOCKS):
        return decomposition_of(node.children[0])
    texts = {child: decomposition_of(child) for child in dict.fromkeys(node.children)}
    children = tuple(texts[child] for child in node.children)
    return Decomposition(node.form.name, children if len(set(children)) > 1 else children[:1])


class RingSearch:
    def __init__(self, ring: Cyclic, rules: Mapping[str, Rule], path: Datapath, breadth: int = 4):
        """`breadth` is how many trees each size keeps."""
        self._ring, self._rules, self._path, self._breadth = ring, rules, path, breadth
        self._model = Model()
        self._spare = 1 if ring.is_binary else CELL >> ring.bits  # the greatest divisor
        self._stack = max(_STACK_ELEMENTS * element_length(ring), 8 * _LEAST_STACK // ring.cell)
        self._nodes, self._trees = cache(self._find_nodes), cache(self._find_trees)
        self._free = (*_IN_LANES, "toom3", *["toom4"] * (not ring.is_binary))
        self._longest = max(x for x in range(2, 128) if self._leaves(x, None, 1)) * path.digit

    def plans(
        self, wish: Wish, levels: int | None = None, step: int | None = None
    ) -> list[RingPlan]:
        """The cheapest first. `levels` are those above the leaves, and y is x^step."""
        if not self._ring.is_binary and (divisor := self._divisor(wish)) > self._spare:
            raise too_few_spare_bits(str(wish), divisor, self._ring.bits)
        path, found = self._path, dict[tuple[object, ...], Level]()
        steps = (_STEPS if path.is_vector else (path.word,)) if path.is_binary else (0,)
        for each in (step,) if step in (*steps, 1, 2, 16, 32, 128) and path.is_binary else steps:
            for node in self._candidates(self._ring.degree, wish, self._spare, each or 0, levels):
                root = node if isinstance(node, Level) else self._whole(node)
                key = decomposition_of(root), root.depth, root.divisor > 1 and each
                found.setdefault(key, root)
        plans = [self._plan(root) for root in found.values() if self._is_sensible(root)]
        if not plans:
            cause = f"{wish} has too many products, or needs too much stack, for this ring"
            raise UnsupportedError(cause, hint="Leave out some of its levels.")
        return sorted(plans, key=lambda x: (max(self._need(x.root, 2), self._stack), x.cycles))

    def _whole(self, leaf: Leaf) -> Level:
        return Level(self._path, WHOLE, max(leaf.size, self._path.word), 0, (leaf,))

    def _need(self, root: Level, vectors: int) -> int:
        matrix = matrix_passes(self._ring, root, 0)[0].length
        return matrix + vectors * root.slots.vector + scratch(root, 1, vectors)

    def _is_sensible(self, root: Level) -> bool:
        digits = max(self._ring.degree // self._path.digit, 16)
        is_short = root.multiplies <= _MOST_WASTE * digits**2
        return is_short and self._need(root, 2) <= _MOST_STACK * self._stack

    def _plan(self, root: Level) -> RingPlan:
        room = self._stack - self._need(root, 1)
        depth = max((x for x in range(root.depth + 1) if kept(root, x) <= room), default=1)
        return RingPlan(root, self._model.product(root), max(depth, 1))

    def _form(self, name: str) -> Form:
        if name not in self._rules:
            hint = "Use Toeplitz rules such as tmvp2, product rules such as toom3, or schoolbook."
            raise InputError(f"{name} does not apply to a cyclic ring", hint=hint)
        return toeplitz_form(self._rules[name], is_binary=self._ring.is_binary)

    def _divisor(self, wish: Wish) -> int:
        if not wish or wish.name in _PLAIN:
            return 1
        return self._form(wish.name).divisor * max(map(self._divisor, wish.children), default=1)

    def _splits(
        self, wish: Wish, free: Sequence[str], spare: int
    ) -> Iterator[tuple[Form, list[Wish], int]]:
        """Each rule that may apply, with its products' wishes and what they may divide by."""
        for name in [wish.name] if wish else free:
            form = BLOCKS if name in _PLAIN else self._form(name)
            own: list[Wish] = [wish] if form is BLOCKS else [*(wish.children if wish else ())]
            left = spare if self._ring.is_binary else spare // form.divisor
            if left:
                yield form, own if own[1:] else (own or [None]) * len(form.terms), left

    def _find_trees(self, digits: int, wish: Wish, spare: int) -> list[Unrolled]:
        if self._path.in_rows:
            fits = self._path.registers(digits) <= _MOST_ROW_REGISTERS
            return [Unrolled(digits)] * (fits and (not wish or wish.name in _PLAIN))
        if wish and wish.name in _PLAIN:
            return [Unrolled(digits)]
        found = [] if wish else [Unrolled(digits)]
        for form, wishes, left in self._splits(wish, _IN_LANES * (digits > 1), spare):
            if not self._ring.is_binary or (form.divisor == 1 and not form.growth):
                options = partial(self._trees, -(-digits // form.ways), spare=left)
                found += (Unrolled(digits, form, x) for x in _choices(options, wishes))
        return sorted(found, key=partial(leaf_cycles, self._path))[: self._breadth]

    def _leaves(self, digits: int, wish: Wish, spare: int) -> list[Leaf]:
        path, trees = self._path, self._trees(digits, wish, spare=spare)
        return [
            Leaf(path, x) for x in trees if leaf_instructions(path, x) <= path.leaf_instructions
        ]

    def _find_nodes(
        self, size: int, wish: Wish, spare: int, step: int, levels: int | None
    ) -> list[Node]:
        found = self._candidates(size, wish, spare, step, levels)
        return sorted(found, key=self._model.each)[: self._breadth]

    def _candidates(
        self, size: int, wish: Wish, spare: int, step: int, levels: int | None
    ) -> list[Node]:
        path, found = self._path, list[Node]()
        if not levels and size <= self._longest:
            found += self._leaves(-(-size // path.digit) + path.is_binary, wish, spare)
        is_plain = not wish or wish.name in _PLAIN
        if levels == 0 or (found and is_plain and (wish or size <= self._longest // 2)):
            return found
        for form, wishes, left in self._splits(wish, self._free, spare):
            block = max(rounded(-(-size // form.ways), path.grain), path.word)
            inner = block + form.growth * step
            if is_plain and inner >= size:
                continue
            options = partial(
                self._nodes, inner, spare=left, step=step, levels=levels and levels - 1
            )
            for children in _choices(options, wishes):
                room = min(child.size for child in children) - form.growth * step
                wider = (rounded(block, unit) for unit in (path.width, path.word, path.grain))
                found.append(Level(path, form, next(x for x in wider if x <= room), step, children))
        return found


def _choices(options: Callable[[Wish], list[T]], wishes: Sequence[Wish]) -> list[tuple[T, ...]]:
    """Products with one wish are done alike. With several, each is done in its best way."""
    if len(set(wishes)) == 1:
        return [(each,) * len(wishes) for each in options(wishes[0])]
    found = [options(wish) for wish in wishes]
    return [tuple(each[0] for each in found)] if all(found) else []
