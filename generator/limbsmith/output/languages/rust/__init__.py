"""`--emit cargo`: a crate that `rustc` builds alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....codegen.targets import FALLBACK, TARGETS
from ...known_answers import suites_of
from ...library import Library
from ...render import environment
from .. import listing, portable
from ..names import check_distinct
from ..surface import Surface, layouts, spare_bits
from .api import Api
from .assembly import module_assembly
from .syntax import RustSyntax, crate_name, identifier


def crate(libraries: Sequence[Library], made_by: str, *, selftest: bool) -> dict[str, str]:
    def fill(template: str, **context: object) -> str:
        found = environment().get_template(f"rust/{template}.j2")
        return found.render(made_by=made_by, selftest=selftest, identifier=identifier, **context)

    surfaces = [*map(Surface, libraries)]
    shared = "cpu", "support", "words", *["known_answers"] * selftest
    own = "Encoded", *(f"ls_{name}" for name in shared)
    check_distinct((*own, *(identifier(each.name) for each in surfaces)), "Rust")
    files = {
        "Cargo.toml": fill("Cargo.toml", name=crate_name(libraries[0].name)),
        "lib.rs": fill("lib.rs", surfaces=surfaces, formats=listing),
    }
    files |= {f"rust/{name}.rs": fill(f"{name}.rs") for name in shared}
    for surface in surfaces:
        for name, template, context in _module(surface, selftest=selftest):
            files[f"rust/{surface.name}/{name}"] = fill(template, surface=surface, **context)
    return files


def _module(surface: Surface, *, selftest: bool) -> Iterator[tuple[str, str, dict[str, object]]]:
    """Each file, with its template and what that needs."""
    library = surface.library
    api = Api(surface)

    def suites(target: str, symbols: Sequence[str]) -> object:
        return suites_of(library, target, symbols if selftest else ())

    yield "mod.rs", "mod.rs", {"api": api, "layouts": layouts, "spare_bits": spare_bits}
    yield "other.rs", "calls.rs", {"api": api, "target": "", "functions": [], "suites": []}
    for target in library.by_platform():
        functions = [*surface.chosen_on(target), *api.in_lanes_on(target)]
        symbols = [each.symbol for each in functions]
        text, names = module_assembly(library, target, symbols)
        context = {"api": api, "target": target, "functions": functions, "names": names}
        context |= {"word": TARGETS[target].word, "suites": suites(target, symbols)}
        asked = {*map(listing.has_dit, library.with_scalars)} & names.keys()
        yield f"{target}.rs", "calls.rs", context | {"asked": sorted(asked)}
        yield f"{target}.s", "module.s", {"text": text, "target": target}
    for word in surface.fallback_words:
        syntax, roots = RustSyntax(word), surface.portable(word)
        source = portable.source(syntax, library, {f"call_{x.name}": y for x, y in roots.items()})
        symbols = [each.symbol for each in roots.values()]
        context = {"source": source, "syntax": syntax, "suites": suites(FALLBACK, symbols)}
        yield f"c{word}.rs", "portable.rs", context
