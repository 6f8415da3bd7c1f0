"""What `verify` found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Literal

Progress = Callable[[int, int], None]  # kernels done, and in all
Status = Literal["proved", "failed", "unproved", "tested only"]
_STATUSES: tuple[Status, ...] = "proved", "failed", "unproved", "tested only"


@dataclass(frozen=True)
class Verdict:
    """One function in one file. Public."""

    symbol: str
    file: str
    target: str
    status: Status
    constant_time: bool = True  # as the manifest claims; proved only if it is claimed
    property: str = ""  # the one that failed, or is not proved
    cause: str = ""
    instruction: str = ""
    input: Mapping[str, Sequence[str]] | None = None  # the words of each argument, in hex
    seconds: float = 0.0

    def text(self) -> str:
        lines = [f"{self.status.upper()} {self.symbol} in {self.file}"]
        lines.append(f"  {self.property}: {self.cause}")
        lines += [f"  at {self.instruction}"] if self.instruction else []
        lines += [f"  {name} = {' '.join(words)}" for name, words in (self.input or {}).items()]
        return "\n".join(lines)


@dataclass(frozen=True)
class Report:
    """Public."""

    verdicts: tuple[Verdict, ...]

    @property
    def problems(self) -> list[Verdict]:
        return [each for each in self.verdicts if each.status in ("failed", "unproved")]

    @property
    def ok(self) -> bool:
        """Whether every assembly kernel is proved."""
        return not self.problems

    def data(self) -> dict[str, object]:
        counts = Counter(each.status for each in self.verdicts)
        return {
            "ok": self.ok,
            "counts": {status: counts[status] for status in _STATUSES},
            "kernels": [asdict(each) for each in self.verdicts],
        }

    def text(self) -> str:
        files: dict[str, list[Verdict]] = {}
        for verdict in self.verdicts:
            files.setdefault(verdict.file, []).append(verdict)
        width = max(map(len, files), default=0)
        lines = [f"{file:{width}}  {_counts(verdicts)}" for file, verdicts in files.items()]
        return "\n".join([*lines, *self._details(), _counts(self.verdicts)])

    def _details(self) -> list[str]:
        """A file that could not be read is mentioned once, not for each of its kernels."""
        groups: dict[tuple[str, str, str], list[Verdict]] = {}
        for each in self.problems:
            shared = each.property == "readable" and not each.instruction
            groups.setdefault((each.file, each.cause, "" if shared else each.symbol), []).append(
                each
            )
        return [
            first.text() + (f"\n  The same goes for {len(rest)} more." if rest else "")
            for first, *rest in groups.values()
        ]


def _counts(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(each.status for each in verdicts)
    parts = [f"{counts[status]} {status}" for status in _STATUSES if counts[status]]
    exempt = sum(each.status == "proved" and not each.constant_time for each in verdicts)
    return ", ".join(parts or ["no kernels"]) + (f" ({exempt} not constant time)" if exempt else "")
