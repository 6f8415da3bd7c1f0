"""The command line."""

from __future__ import annotations

import gc
import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from . import api, exits
from .description.request import Source, make_request
from .errors import InputError
from .explanation.drawing import is_drawing
from .output import directory, ownership, summary
from .output.build_systems import systems_named
from .search.cli import search
from .tuning import command as tuning

_KINDS = {
    "field": "Fields: arithmetic on elements, with no curve",
    "curve": "Curves: points and scalars, on top of their field",
    "ring": "Cyclic rings: long polynomials modulo x^n - 1 or x^n + 1",
    "tower": "Towers: extension fields, on top of their prime field",
    "xtr": "XTR groups",
    "host": "Hosts: another library's own functions",
}


class _Commands(click.Group):
    """Click's own answer to Ctrl-C or to a closed pipe is status 1, which means a failed check."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with exits.explained():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with exits.explained():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="limbsmith", prog_name="limbsmith")
def main() -> None:
    """Generate constant-time field arithmetic in assembly and C."""
    # Tracing makes millions of objects and few cycles, so looking for those often is wasted time.
    gc.set_threshold(200_000)


def _description_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--modulus", metavar="EXPR", help="An odd modulus, in place of SOURCE."),
        click.option(
            "--polynomial", metavar="EXPR", help="A binary field's or a ring's, in place of SOURCE."
        ),
        click.option("--coefficients", metavar="N", help="Their modulus, in a cyclic ring."),
        click.option("--bits", metavar="N", help="The size of plain integers, in place of SOURCE."),
        click.option("--name", metavar="NAME", help="The start of every symbol and file name."),
        click.option("--limbs", metavar="N|LIST", help="A count, or widths such as 26,25,26."),
        click.option("--word", metavar="32|64", type=int, help="The word that holds a limb."),
        click.option("--mul", metavar="DECOMP", help="A decomposition, such as 'tmvp3(tmvp3)'."),
        click.option("--sqr", metavar="DECOMP", help="The same for squaring."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


_plan_option = click.option(
    "--plan", metavar="FILE", help="A tuned plan. Default: one beside SOURCE, or a bundled one."
)


def _sources(names: Sequence[str], options: dict[str, Any]) -> Sequence[Source]:
    """The named sources, or else the one that the options describe. Takes those options out."""
    given = {key: options.pop(key) for key in ("modulus", "polynomial", "bits")}
    field = {key: value for key, value in given.items() if value is not None}
    if names and field:
        cause = f"SOURCE {names[0]!r} and --{next(iter(field))} are both given"
        raise InputError(cause, hint="Give one, and put an expression with spaces in quotes.")
    if not names and not field:
        hint = "Give a file, a name that `limbsmith list` shows, or --modulus '2^255 - 19'."
        raise InputError("no description is given", hint=hint)
    return names or [field]


@main.command()
@click.argument("names", metavar="[SOURCE]...", nargs=-1)
@_description_options
@click.option("--target", "targets", metavar="LIST", multiple=True, help="Default: all that can.")
@click.option("--backend", "backends", metavar="LIST", multiple=True, help="Default: all that can.")
@click.option("--ops", metavar="LIST", multiple=True, help="Default: the whole API.")
@click.option("--prefix", metavar="TEXT", default="", help="Goes before the name.")
@click.option("--out", metavar="DIR", default=".", help="Default: the current directory.")
@click.option("--emit", metavar="LIST", multiple=True, help="Add cmake, meson, cargo or go files.")
@click.option("--selftest", is_flag=True, help="Add a C file of known answers.")
@_plan_option
@click.option("--cpu", metavar="NAME", help="Follow this core's entries, where a plan has several.")
@click.option("--check", is_flag=True, help="Write nothing; exit with 1 if DIR is stale.")
def generate(
    names: Sequence[str],
    ops: Sequence[str],
    emit: Sequence[str],
    out: str,
    check: bool,
    **options: Any,
) -> None:
    """Write a field's header, manifest, C and assembly.

    SOURCE is a description file or the name of a bundled one.
    """
    files: dict[str, str] = {}
    systems, fields, sources = systems_named(emit), [], _sources(names, options)
    beside = ownership.fields_in(Path(out))
    for source in sources if sources[1:] else ():
        request = make_request(source, coefficients=options["coefficients"])
        beside.add(options["prefix"] + request.description.name)
    for source in sources:
        chosen = ",".join(ops) if ops else None
        generated = api.generate(source, ops=chosen, beside=beside, emit=systems, **options)
        _check_distinct(generated.own_files, files, str(source))
        files |= generated.own_files
        fields.append(generated)
    files |= api.shared_build_files(systems, fields)
    notes = summary.notes({each.name: each.notes for each in fields})
    if not check:
        notes += ownership.write(Path(out), files)
        for line in summary.written(out, files, [each.name for each in fields]):
            click.echo(f"limbsmith: {line}", err=True)
    for note in notes:
        click.echo(f"limbsmith: note: {note}", err=True)
    if check and (stale := ownership.stale(Path(out), files)):
        for name in stale:
            click.echo(f"limbsmith: stale: {Path(out, name)}", err=True)
        raise SystemExit(exits.CHECK_FAILED)


def _check_distinct(new: Mapping[str, str], earlier: Mapping[str, str], source: str) -> None:
    # Some file systems ignore case.
    texts = {name.lower(): text for name, text in earlier.items()}
    for name, text in new.items():
        if texts.get(name.lower(), text) != text:
            cause = f"an earlier SOURCE also writes {name}"
            hint = "Give each description its own name."
            raise InputError(cause, source=source, key="name", hint=hint)


@main.command()
@click.argument("source", required=False)
@_description_options
@click.option("--target", metavar="T", help="Default: the first that can serve it.")
@click.option("--backend", metavar="NAME", help="Default: the target's best.")
@_plan_option
@click.option("--svg", metavar="FILE", help="Also draw the matrix and its blocks.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def explain(source: str | None, svg: str | None, as_json: bool, **options: Any) -> None:
    """Show a product's decomposition, cost and headroom."""
    (chosen,) = _sources([] if source is None else [source], options)
    explanation = api.explain(chosen, **options)
    if svg is not None:
        drawing = {Path(svg).name: explanation.svg()}
        directory.write(Path(svg).parent, drawing, lambda old, _: is_drawing(old))
    click.echo(json.dumps(explanation.data(), indent=2) if as_json else explanation.text())


@main.command()
@click.argument("directories", metavar="[DIR]...", nargs=-1)
@click.option("--target", "targets", metavar="LIST", multiple=True, help="Default: all.")
@click.option("--object", "path", metavar="FILE", help="An ELF object to check, in place of DIR.")
@click.option("--manifest", metavar="FILE", help="The contracts of that object's functions.")
@click.option("--jobs", metavar="N", type=click.IntRange(1), help="Default: one for each core.")
@click.option("--timeout", metavar="SECONDS", type=float, help="CPU time for each proof.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def verify(
    directories: Sequence[str],
    targets: Sequence[str],
    path: str | None,
    manifest: str | None,
    jobs: int | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Prove assembled kernels correct and constant time.

    DIR holds what `generate` wrote. The exit status is 1 unless every assembly kernel is proved.
    """
    hint = "Give DIR, or else both --object FILE and --manifest FILE."
    with _progress_bar() as progress:
        if directories and path is None and manifest is None:
            report = api.verify(
                *directories, targets=targets, jobs=jobs, timeout=timeout, progress=progress
            )
        elif directories or targets or path is None or manifest is None:
            raise InputError("it is not clear what to verify", hint=hint)
        else:
            report = api.verify_object(
                path, manifest, jobs=jobs, timeout=timeout, progress=progress
            )
    click.echo(json.dumps(report.data(), indent=2) if as_json else report.text())
    if not report.ok:
        raise SystemExit(exits.CHECK_FAILED)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    """On standard error, if that is a terminal. It starts once the total is known."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def progress(done: int, total: int) -> None:
            if not bars and sys.stderr.isatty():
                bar = click.progressbar(length=total, show_pos=True, file=sys.stderr)
                bars.append(stack.enter_context(bar))
            for bar in bars:
                bar.update(done - bar.pos)

        yield progress


@main.command()
@click.argument("names", metavar="[SOURCE]...", nargs=-1)
@_description_options
@click.option("--target", "targets", metavar="LIST", multiple=True, help="Default: the CPU's own.")
@click.option("--backend", "backends", metavar="LIST", multiple=True, help="Default: all it runs.")
@click.option("--cpu", metavar="NAME", help="Use this CPU's model, and measure nothing.")
@click.option("--host", metavar="USER@NAME", help="Measure there, over ssh.")
@click.option("--launcher", metavar="CMD", help="Goes before each race, as 'taskset -c 3' might.")
@click.option("--goal", metavar="GOAL", default="latency", help="latency (default) or throughput.")
@click.option("--budget", metavar="SECONDS", default=60.0, help="For each SOURCE. Default: 60.")
@click.option("--out", metavar="DIR", help="Default: beside SOURCE, or the current directory.")
@click.option("--seed", metavar="N", default=0, help="For the search's random choices.")
@click.option("--fresh", is_flag=True, help="Start from no checkpoint and no earlier plan.")
def tune(names: Sequence[str], **options: Any) -> None:
    """Search for a field's fastest kernels, and save the plan.

    Ctrl-C keeps the best so far, and the same command then resumes.
    """
    raise SystemExit(tuning.run(_sources(names, options), options))


main.add_command(search)


@main.command(name="list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_catalogue(as_json: bool) -> None:
    """List the bundled descriptions, rules and back ends."""
    catalogue = api.catalogue()
    if as_json:
        click.echo(json.dumps(asdict(catalogue), indent=2))
        return
    sections = {
        **{
            title: {x: y for x, y in catalogue.descriptions.items() if catalogue.kinds[x] == kind}
            for kind, title in _KINDS.items()
        },
        "Rules": catalogue.rules,
        "Back ends": {each.name: f"{each.target}: {each.summary}" for each in catalogue.backends},
    }
    width = max(len(name) for entries in sections.values() for name in entries)
    blocks = [
        "\n".join([title, *(f"  {name:{width}}  {summary}" for name, summary in entries.items())])
        for title, entries in sections.items()
    ]
    click.echo("\n\n".join(blocks))
