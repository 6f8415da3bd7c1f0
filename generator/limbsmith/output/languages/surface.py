"""What a library offers, whatever the language: its types, its functions and their back ends."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...codegen.backend import Backend
from ...codegen.targets import FALLBACK, TARGETS
from ...description.ops import FORMULA, POINT_OPS
from ...ir.contract import Argument
from ...ir.towers.functions import functions_of
from .. import c_text, comments, curves, towers, xtr
from ..guards import must_ask
from ..library import Function, Implementation, Library

_TRUTHS = "is_zero", "equal", "trace"
_BITS = "select", "cswap", "encode"  # whose word only says yes or no

# A `slice` has its `length` beside it, and an `encoding` is as long as its function returns.
Passing = Literal[
    "typed", "bytes", "limbs", "slice", "length", "encoding", "bit", "number", "ignored"
]


class Candidate(NamedTuple):
    backend: Backend
    wanted: tuple[str, ...]  # features, and `fixed_time_mul`
    unwanted: tuple[str, ...]

    @property
    def asks(self) -> bool:
        return bool(self.wanted or self.unwanted)


@dataclass(frozen=True, eq=False)
class Choice:
    """Of a back end, for all the functions that share it."""

    name: str
    ranked: Sequence[Implementation]
    in_mode: bool  # whether those functions fix the core's timing themselves

    def on(self, target: str, without: Collection[Backend] = ()) -> list[Candidate]:
        """Best first. Unless the last needs nothing, the portable code comes after it."""
        found = []
        for each in self.ranked:
            backend = each.build.backend
            if backend.target == target != FALLBACK and backend not in without:
                own = (x for x in backend.features if x not in TARGETS[target].given_features)
                asked = ["fixed_time_mul"] * must_ask(each, in_mode=self.in_mode)
                unwanted = backend.unless + each.build.slower_on
                found.append(Candidate(backend, (*own, *asked), unwanted))
                if not found[-1].asks:
                    break
        return found

    def fallbacks(self) -> dict[int, Backend]:
        return {x.build.backend.word: x.build.backend for x in c_text.fallbacks(self.ranked)}


@dataclass(frozen=True, eq=False)
class Type:
    name: str  # `elem`, `scalar`, `point`, or a level's
    kind: Literal["field", "integer", "ring", "level", "point"]
    summary: str
    words: int  # of 64 bits
    bytes: int  # of its encoding
    library: Library


class Parameter(NamedTuple):
    argument: Argument
    passing: Passing
    type: Type | None = None
    limit: int | None = None  # of a number that may not have every value

    @property
    def name(self) -> str:
        return self.argument.name

    @property
    def role(self) -> str:
        return self.argument.role


@dataclass(frozen=True, eq=False)
class Entry:
    """One public function."""

    name: str  # as in C, without the library's
    op: str  # without its type's: `mul`, `decode`, a formula's name
    parameters: tuple[Parameter, ...]
    returns: Literal["", "status", "truth", "length"]
    comment: list[str]
    choice: Choice
    functions: Mapping[Backend, Function]
    is_formula: bool = False

    @property
    def key(self) -> str:
        return FORMULA * self.is_formula + self.op

    @property
    def owner(self) -> Type | None:
        return next((each.type for each in self.parameters if each.type), None)

    @property
    def leaks(self) -> bool:
        return any(comments.LEAKS.removesuffix(".") in line for line in self.comment)


class Layout(NamedTuple):
    """Of a number that has no kernel to read or write its bytes."""

    word: int  # in bytes
    offsets: tuple[int, ...]  # of each limb, or none if they are full words

    @staticmethod
    def of(argument: Argument) -> Layout:
        offsets = tuple(weight.bit_length() - 1 for weight in argument.weights)
        is_full = offsets == tuple(range(0, argument.word * len(offsets), argument.word))
        return Layout(argument.word // 8, () if is_full else offsets)


class Surface:
    def __init__(self, library: Library) -> None:
        self.library, self.name = library, library.name
        self.is_host = library.description.host is not None
        self.types: list[Type] = []
        self.entries: list[Entry] = []
        self.sizes: dict[str, int] = {}  # constants, named as in the header
        self.named_choices: dict[str, Choice] = {}  # by the function that tells its back end
        self._choices: dict[object, Choice] = {}
        if self.is_host:
            self._add_host()
            return
        self.sizes["BYTES"] = library.bytes
        self._add_field(library, "")
        if library.scalars:
            self._add_field(library.scalars, "scalar_")
        if library.description.tower:
            self._add_tower()
        else:
            self._add_operations()

    @property
    def choices(self) -> list[Choice]:
        return [*self._choices.values()]

    @property
    def fallback_words(self) -> list[int]:
        """Those in which every function has portable code, widest first."""
        return [x for x in (64, 32) if all(x in each.fallbacks() for each in self.choices)]

    def entries_of(self, owner: Type | None) -> list[Entry]:
        return [each for each in self.entries if each.owner is owner]

    def op(self, owner: Type, op: str) -> Entry | None:
        return next((x for x in self.entries_of(owner) if x.op == op and not x.is_formula), None)

    def chosen_on(self, target: str, without: Collection[Backend] = ()) -> list[Function]:
        """All that the choices might call."""
        every = (x.functions[y.backend] for x in self.entries for y in x.choice.on(target, without))
        return [*{function.symbol: function for function in every}.values()]

    def portable(self, word: int) -> dict[Entry, Function]:
        return {each: each.functions[each.choice.fallbacks()[word]] for each in self.entries}

    def _choice(self, library: Library, ranked: list[Implementation], *, in_mode: bool) -> Choice:
        key = library.name, in_mode, *((x.build.backend, x.build.slower_on) for x in ranked)
        return self._choices.setdefault(key, Choice(f"{len(self._choices)}", ranked, in_mode))

    def _add(
        self,
        name: str,
        op: str,
        choice: Choice,
        functions: Iterable[Function],
        comment: list[str],
        types: Sequence[Type | None],
    ) -> None:
        """`types` has each argument's, if it is an element or a point."""
        found = dict(zip((each.build.backend for each in choice.ranked), functions, strict=True))
        contracts = [function.contract for function in found.values()]
        is_formula, parameters = op.startswith(FORMULA), []
        for at, argument in enumerate(contracts[-1].arguments):
            passing = _passing(argument, "" if self.is_host else op, types[at])
            limit = min(x.arguments[at].maximum[0] for x in contracts) if passing == "number" else 0
            is_limited = 0 < limit < 2**32 - 1 and not self.is_host
            own = types[at] if passing == "typed" else None
            parameters.append(Parameter(argument, passing, own, limit if is_limited else None))
        returns: Literal["", "status", "truth", "length"] = ""
        if contracts[-1].returns_int:
            returns = "truth" if op in _TRUTHS else "length" if op == "encode" else "status"
        op = op.removeprefix(FORMULA)
        self.entries.append(
            Entry(name, op, (*parameters,), returns, comment, choice, found, is_formula)
        )

    def _add_field(self, library: Library, prefix: str) -> None:
        description = library.description
        choice = self._choice(library, library.single_element(), in_mode=bool(description.ring))
        self.named_choices[prefix + "backend"] = choice
        words = max(-(-word * count // 64) for word, count in c_text.union_members(library).items())
        own = Type(
            prefix.rstrip("_") or "elem",
            "ring" if description.ring else "field" if description.modulus else "integer",
            comments.field_name(description),
            words,
            library.bytes,
            library,
        )
        self.types.append(own)
        if own.kind == "integer":
            self.sizes["PRODUCT_BYTES"] = 2 * library.bytes
        for op in library.api:
            functions = [each.functions[op] for each in choice.ranked]
            types = [own] * len(functions[0].contract.arguments)
            comment = comments.api_contract(library, op)
            self._add(prefix + op.removeprefix(FORMULA), op, choice, functions, comment, types)

    def _add_tower(self) -> None:
        library, tower = self.library, self.library.description.tower
        assert tower
        levels = {}
        for each in towers.levels(library):
            words = max(word * count // 64 for word, count in each.members.items())
            levels[each.name] = Type(
                each.name, "level", each.definition, words, each.bytes, library
            )
            self.sizes[f"{each.name.upper()}_BYTES"] = each.bytes
        self.types += levels.values()
        for key in library.rankings:
            function, choice = functions_of(tower)[key], self._ranked(key, in_mode=True)
            self.named_choices["tower_backend"] = choice
            self._add(
                key.removeprefix(FORMULA),
                key if function.formula else function.op,
                choice,
                (each.operations[key] for each in choice.ranked),
                comments.meaning(library, key),
                [levels.get(tower.levels[x.level - 1].name) for x in function.operands],
            )

    def _add_operations(self) -> None:
        """A curve's, or XTR's."""
        library, plan, point = self.library, self.library.curve, None
        if library.description.xtr:
            self.sizes |= {name.upper(): size for name, size in xtr.sizes(library).items()}
        if plan:
            self.sizes["SCALAR_BYTES"] = plan.scalar_bytes
            self.sizes["POINT_BYTES"] = curves.point_bytes(library)
        if plan and any(op in POINT_OPS for op in library.rankings):
            shortest, longest = plan.encoded_bytes
            self.sizes |= {"COMPRESSED_BYTES": shortest, "ENCODED_BYTES": longest}
            words = -(-plan.stored_bytes // 8)
            point = Type("point", "point", "any point of the curve", words, longest, library)
            self.types.append(point)
        for op in library.rankings:
            choice = self._ranked(op, in_mode=bool(plan))
            if plan:
                self.named_choices.setdefault("scalarmult_backend", choice)
            functions = [each.operations[op] for each in choice.ranked]
            types = [point] * len(functions[0].contract.arguments)
            comment = curves.meaning(library, op)
            self._add(op, op.removeprefix("point_"), choice, functions, comment, types)

    def _add_host(self) -> None:
        library = self.library
        for symbol, function in library.host_functions().items():
            is_guarded = bool(function.procedure and function.procedure.is_guarded)
            choice = self._ranked(symbol, in_mode=is_guarded)
            functions = (each.functions[symbol] for each in choice.ranked)
            types = [None] * len(function.contract.arguments)
            self._add(
                symbol, symbol, choice, functions, comments.host_terms(library, symbol), types
            )

    def _ranked(self, key: str, *, in_mode: bool) -> Choice:
        return self._choice(self.library, self.library.ranked(key), in_mode=in_mode)


def _passing(argument: Argument, op: str, own: Type | None) -> Passing:
    is_decoding = op in ("decode", "decode_any")
    match argument.type:
        case "element" | "point":
            return "typed" if own else "limbs"
        case "bytes":
            return "slice" if is_decoding else "encoding" if op == "encode" else "bytes"
        case "uint32" if is_decoding or op in _BITS:
            return "length" if is_decoding else "bit"
    return "ignored" if argument.type == "ignored" else "number"


def layouts(own: Type) -> Iterator[tuple[str, Layout, Layout]]:
    """Of plain integers or a ring: each back end's name, with an operand's and a product's."""
    for each in own.library.single_element():
        build = each.build
        yield build.backend.name, Layout.of(build.accepted), Layout.of(build.produced)


def spare_bits(own: Type) -> tuple[int, int, int]:
    """Those that are clear in an encoding: of each even byte, each odd byte and the last byte."""
    description = own.library.description
    if description.ring and not description.ring.is_binary:
        odd, even = divmod(0x10000 - (1 << description.ring.bits), 0x100)
        return even, odd, 0
    return 0, 0, 0xFF00 >> -description.bits % 8 & 0xFF
