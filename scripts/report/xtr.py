"""What `make xtr-study` wrote, as a table beside the thesis's figures."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..common import HarnessError
from ..runs import printable, read_json

FILE_NAME = "xtr-study.json"

_TRIES = {
    "double_four_rules": "Sequences that fit a double exponentiation, without four impossible ones",
    "double_all_rules": "The same, without all of Table 7.3",
    "single_all_rules": "Sequences that fit a single exponentiation",
    "double_recovered": "Tries to recover a pair of exponents",
    "single_recovered": "Tries to recover one exponent",
}


def read_study(path: Path) -> list[tuple[str, str, str]]:
    """Each row is a quantity, the thesis's figure and ours."""
    study = read_json(path)
    try:
        if study["format"] != 1:
            raise ValueError
        return list(_rows(study))
    except (LookupError, TypeError, ValueError, OverflowError):
        name = printable(str(path))
        raise HarnessError(f"{name}: it is not what `make xtr-study` writes") from None


def _rows(study: Any) -> Iterator[tuple[str, str, str]]:
    def row(title: str, pair: Any, form: str) -> tuple[str, str, str]:
        thesis = "" if pair["thesis"] is None else form.format(pair["thesis"])
        return title, thesis, form.format(pair["ours"])

    shares = study["steps"]["probabilities"]
    for step, (thesis, ours) in enumerate(zip(shares["thesis"], shares["ours"], strict=True)):
        yield row(
            f"Table 7.2: the share of step {step}", {"thesis": thesis, "ours": ours}, "{:.3f}"
        )
    seen = len(study["steps"]["impossible_sequences_seen"])
    yield "Table 7.3: impossible sequences that occur", "0", str(seen)
    for key, title in _TRIES.items():
        yield row(f"{title}, for exponents below U", study["tries"][key], "U^{:.3f}")
    calls = study["calls"]
    for kind in ("ladder", "single", "double"):
        yield row(
            f"Multiplications a bit: {kind}", calls["multiplications_per_bit"][kind], "{:.2f}"
        )
    for op in ("exp", "exp_vartime"):
        title = f"Different lists of calls that {op} makes for {calls['exponents']:,d} exponents"
        yield title, "", f"{calls['different_lists'][op]:,d}"
