"""`--emit go`: a module that builds without cgo. The first library is its top package."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ....codegen.targets import FALLBACK
from ....planning.selection import LeftOut
from ...known_answers import suites_of
from ...library import Library
from ...render import environment
from .. import portable
from ..names import check_distinct
from ..surface import Surface, layouts, spare_bits
from .api import Api
from .assembly import ARCHES, Assembly, declaration
from .syntax import GoSyntax, package_name

# On AArch64, the assembler's temporary and the goroutine's descriptor.
RESERVED = "x27", "x28"
_NATIVE = "gc && !purego"
_NARROW = "386 || arm || mips || mipsle"


def notes(library: Library) -> list[str]:
    made = (Assembly(Surface(library), x) for x in library.by_platform() if x in ARCHES)
    return [
        LeftOut(f"{backend.name} in Go", f"Go's assembler has no {instruction}")
        for each in made
        for backend, instruction in each.left_out.items()
    ]


def module(libraries: Sequence[Library], made_by: str, *, selftest: bool) -> dict[str, str]:
    def fill(template: str, **context: object) -> str:
        return environment().get_template(f"go/{template}.j2").render(made_by=made_by, **context)

    packages = [package_name(each.name) for each in libraries]
    check_distinct(packages, "Go")
    files = {"go/go.mod": fill("go.mod", package=packages[0]), "go/go.sum": fill("go.sum")}
    for package, surface in zip(packages, map(Surface, libraries), strict=True):
        folder = "go" if package == packages[0] else f"go/{package}"
        for name, template, context in _package(surface, selftest=selftest):
            files[f"{folder}/{name}"] = fill(template, surface=surface, package=package, **context)
    return files


def _package(surface: Surface, *, selftest: bool) -> Iterator[tuple[str, str, dict[str, object]]]:
    """Each file, with its template and what that needs. Its name tells Go where to build it."""
    library, words = surface.library, surface.fallback_words
    made = (Assembly(surface, target) for target in library.by_platform() if target in ARCHES)
    native = {each.arch.name: each for each in made if each.functions}
    yield "api.go", "api.go", {"api": Api(surface), "layouts": layouts, "spare_bits": spare_bits}
    yield "support.go", "support.go", {}
    others = " && ".join(f"!{arch}" for arch in native)
    elsewhere = f"purego || !gc || {f'({others})' if len(native) > 1 else others}" * bool(native)
    calls: dict[str, object] = {"declaration": declaration, "assembly": None}
    yield "calls_other.go", "calls.go", calls | {"constraint": elsewhere}
    tested: dict[str, tuple[str, str, Mapping[str, str]]] = {}
    for arch, each in native.items():
        context: dict[str, object] = {"assembly": each, "constraint": _NATIVE}
        yield f"calls_{arch}.go", "calls.go", calls | context
        yield f"cpu_{arch}.go", f"cpu_{arch}.go", context
        yield f"kernels_{arch}.s", "kernels.s", context
        tested[arch] = each.target, _NATIVE, {x.symbol: f"ls_{x.symbol}" for x in each.functions}
    printed = replace(library.unfused, scalars=library.scalars) if library.unfused else library
    for word in words:
        syntax, roots = GoSyntax(word), Surface(printed).portable(word)
        source = portable.source(
            syntax, printed, {f"ls_portable_{x.name}": y for x, y in roots.items()}
        )
        constraint = (_NARROW if word == 32 else f"!({_NARROW})") * bool(words[1:])
        context = {"source": source, "word": word, "constraint": constraint}
        yield f"portable_c{word}.go", "portable.go", context
        tested[f"c{word}"] = FALLBACK, constraint, syntax.names
    for is_steady in (True, False):
        name = f"multiply_{'whole' if is_steady else 'pieces'}.go"
        yield name, "multiply.go", {"is_steady": is_steady}
    if selftest:
        yield "known_answers_test.go", "known_answers_test.go", {}
        for label, (target, constraint, names) in tested.items():
            context = {"label": label, "constraint": constraint, "names": names}
            context["suites"] = suites_of(library, target, names)
            yield f"answers_{label}_test.go", "answers_test.go", context
