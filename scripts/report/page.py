"""Fills the page's template. Pictures go in as images, where no text can become markup."""

from __future__ import annotations

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2

import limbsmith

from ..runs import Machine
from . import plots
from .counting import counted
from .papers import Paper
from .rankings import places, rankings
from .views import (
    CATALOGUE,
    View,
    against_limit,
    best_against_peers,
    crossovers,
    fastest,
    figure,
    is_batch,
    team_name,
    views,
)

_MOST_DIAGRAMS = 4


def page(
    machines: Sequence[Machine], papers: Sequence[Paper], xtr_study: Sequence[Sequence[str]]
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"figure": figure, "image": _image, "team": team_name}
    shown = views(machines)
    return environment.get_template("page.html.j2").render(
        machines=machines,
        views=shown,
        papers=[(x, [(race, [*rankings(race, shown)]) for race in x.races]) for x in papers],
        diagrams=list(_diagrams(shown)),
        xtr_study=xtr_study,
        plots=plots,
        against_limit=against_limit,
        best_against_peers=best_against_peers,
        crossovers=crossovers,
        counted=counted,
        places=places,
        explain=limbsmith.explain,
    )


def _image(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _diagrams(shown: Sequence[View]) -> Iterator[tuple[str, str, str]]:
    """The fastest `mul` of some fields. A name from the JSON must never be taken for a path."""
    for view in shown[:1]:
        rows = [row for row in view.main_rows if row.op == "mul" and not is_batch(row)]
        rows.sort(key=lambda row: (not row.field.startswith("p"), not row.peers))
        names = dict.fromkeys(row.field for row in rows if row.field in CATALOGUE.descriptions)
        for name in list(names)[:_MOST_DIAGRAMS]:
            backend = fastest(row for row in rows if row.field == name).backend
            try:
                yield name, backend, limbsmith.explain(name, backend=backend).svg()
            except limbsmith.InputError:
                continue  # the figures are of another version's catalogue
