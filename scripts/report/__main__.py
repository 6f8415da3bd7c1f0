"""Writes the report, or with --plot only the README's plot. JSON names the benchmarks' files."""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from ..common import BUILD, HarnessError, run_main, write_if_changed
from ..runs import ARCHES, Machine, machines, read_run


def _paths() -> list[Path]:
    named = [Path(word).expanduser() for word in os.environ.get("JSON", "").split()]
    places = named or [BUILD / arch for arch in ARCHES if (BUILD / arch).is_dir()]
    found = [
        x for path in places for x in (sorted(path.glob("*.json")) if path.is_dir() else [path])
    ]
    if not found:
        raise HarnessError("there are no figures. Run `make bench`, or name files with JSON=")
    return list(dict.fromkeys(found))


def _plot(found: list[Machine]) -> str:
    from .plots import ratios
    from .views import best_against_peers, views

    view = views(found)[0]
    if not (rows := [x for x in best_against_peers(view) if x.op in ("mul", "scalarmult")]):
        raise HarnessError(f"no product on {view.title} was raced against a peer")
    return ratios(view, rows)


def _page(found: list[Machine]) -> str:
    from .page import page
    from .papers import papers

    return page(found, papers())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--plot", action="store_true")
    options = parser.parse_args()
    # Bad figures are refused before the plotting library is loaded, which takes a second.
    found = machines(map(read_run, _paths()))
    write_if_changed(options.out, _plot(found) if options.plot else _page(found))
    print(f"Wrote {options.out}")
    return 0


if __name__ == "__main__":
    run_main(main)
