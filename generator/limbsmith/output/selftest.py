"""`NAME_selftest.c`: the known answers, as a C program."""

from __future__ import annotations

from dataclasses import replace

from .known_answers import Suite
from .library import Library
from .render import environment

_NUMBERS = 24  # an allowance for the checker's own


def selftest_files(library: Library) -> dict[str, str]:
    return {f"{library.name}_selftest.c": "\n".join(map(_text, library.with_scalars))}


def _text(library: Library) -> str:
    suite = Suite(library)
    calls = {each.build.backend: suite.of(each) for each in library.implementations}
    dispatched = suite.dispatched()
    # Without optimisation, the outputs of a back end's calls do not share their stack.
    outputs = (
        sum(x.size for call in each + dispatched for x in call.outputs) for each in calls.values()
    )
    return (
        environment()
        .get_template("c/selftest.c.j2")
        .render(
            library=replace(library, command=library.command + " --selftest"),
            name=library.name,
            NAME=library.name.upper(),
            own=f"limbsmith_{library.name}_selftest",
            suite=suite,
            stack_bytes=max(outputs) + _NUMBERS * suite.digits // 2,
            calls=calls,
            dispatched=dispatched,
        )
    )
