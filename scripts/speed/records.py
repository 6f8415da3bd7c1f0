"""A record holds one core's column of every table, so that no one needs all the machines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from ..common import HarnessError, write_if_changed
from ..runs import ARCHES, Machine, Row, Run, read_json
from .tables import TABLES, Probe, Table

Figure = dict[str, float]  # any of cost, ratio and limit

_X86_CORE = re.compile(r"(.*) \(family (\d+), model (\d+)\)")
_ZEN4_MODELS = (*range(0x10, 0x20), *range(0x60, 0x80), *range(0xA0, 0xB0))


@dataclass
class Column:
    method: str  # when and how the figures were obtained
    figures: dict[str, Figure]  # by their probes' keys


@dataclass
class Record:
    core: str
    arch: str
    hardware: str
    tables: dict[str, Column] = field(default_factory=dict)

    @property
    def file_name(self) -> str:
        return "-".join(re.findall(r"\w+", f"{self.arch} {self.core}".lower(), re.ASCII)) + ".json"

    def save(self, folder: Path) -> None:
        """With one figure on a line."""
        text = json.dumps(asdict(self), indent=1, ensure_ascii=False)
        innermost = r'\{(\s+"(?:cost|ratio|limit)": [^\s,]+,?)+\s+\}'
        text = re.sub(innermost, lambda found: json.dumps(json.loads(found[0])), text)
        write_if_changed(folder / self.file_name, text + "\n")


def read_record(path: Path) -> Record:
    try:
        record = Record(**(document := read_json(path)))
        record.tables = {name: Column(**each) for name, each in document["tables"].items()}
        for name, column in record.tables.items():
            if unknown := column.figures.keys() - {probe.key for probe in TABLES[name].probes}:
                raise HarnessError(f"{path}: the table {name} has no line for {min(unknown)}")
    except (AttributeError, KeyError, TypeError) as error:
        raise HarnessError(f"{path}: it is not a core's record: {error!r}") from None
    return record


def core_name(description: str) -> str:
    """From what bench/machine.cc reports. A virtual machine's model name says little."""
    if not (found := _X86_CORE.fullmatch(description)):
        return description.partition(" (")[0]
    name, family, model = found[1], int(found[2]), int(found[3])
    zen = {23: 1 + (model >= 0x30), 25: 3 + (model in _ZEN4_MODELS), 26: 5}
    return f"Zen {zen[family]}" if "AMD" in name and family in zen else f"{name}, model {model}"


def records_of(machine: Machine, core: str) -> Iterator[Record]:
    """What its runs say. Under QEMU each model is a core, and counts serve where there is none."""
    arch, first = machine.runs[0].arch, machine.runs[0].path
    if arch not in ARCHES:
        raise HarnessError(f"{first}: it names no architecture")
    if not machine.is_emulated:
        if not (core := core or core_name(machine.fact("core"))):
            raise HarnessError(f"{first}: it names no core. Give one, as in CORE='Zen 4'.")
        hardware = machine.fact("core") or core
        core = ", ".join(filter(None, (core, machine.masking)))
        yield _filled(Record(core, arch, hardware), machine, ("cycles", "seconds"))
        return
    measures = {row.measure for run in machine.runs for row in run.rows}
    for measure in sorted(measures - {"instructions"}):
        name = f"Neoverse {measure.removeprefix('modelled_').upper()}, modelled"
        yield _filled(Record(name, arch, "None: llvm-mca 19's model"), machine, [measure])
    record = Record("Instructions, counted", arch, "None: QEMU's log")
    _filled(record, machine, ["instructions"])
    if measures != {"instructions"}:
        record.tables = {x: column for x, column in record.tables.items() if TABLES[x].counted}
    yield record


def _filled(record: Record, machine: Machine, measures: Sequence[str]) -> Record:
    """A column comes from one run, the fullest. A file named after a table serves that alone."""
    for table in TABLES.values():
        runs = [x for x in machine.runs if Path(x.path).stem not in TABLES.keys() - {table.name}]
        columns = [column for run in runs if (column := _column(table, run, measures))]
        if columns:
            record.tables[table.name] = max(columns, key=lambda column: len(column.figures))
    return record


def _column(table: Table, run: Run, measures: Sequence[str]) -> Column | None:
    rows = [row for row in run.rows if row.measure in measures]
    figures, spreads = {}, []
    for probe in table.probes:
        if (row := probe.pick(rows)) and (figure := _figure(probe, row, rows)):
            figures[probe.key] = {x: float(f"{figure[x]:.4g}") for x in table.shows if x in figure}
            spreads.append(row.spread)
    if not figures:
        return None
    method = f"One run, on {run.context.get('date', '')[:10] or 'an unknown date'}."
    if any(spreads):
        clock = run.context.get("cycles", "").partition(" (")[0]
        method += f" Cycles: {clock}." * bool(clock) + f" Median spread: {median(spreads):.0%}."
    return Column(method, figures)


def _figure(probe: Probe, row: Row, rows: Sequence[Row]) -> Figure | None:
    """Nothing, if its rival did not run."""
    figure = {"cost": row.cost} | {x: row.ratios[x] for x in ("limit",) if x in row.ratios}
    if probe.rival:
        return figure | {"ratio": row.ratios[probe.rival]} if probe.rival in row.ratios else None
    if probe.other_field:
        other = Probe(probe.other_field, probe.op, probe.backend).pick(rows)
        return figure | {"ratio": other.cost / row.cost} if other else None
    return figure
