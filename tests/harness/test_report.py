import base64
import os
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from scripts.common import HarnessError
from scripts.report import papers as data
from scripts.report.counting import counted
from scripts.report.page import page
from scripts.report.rankings import rankings
from scripts.report.views import CATALOGUE, best_against_peers, views
from scripts.report.xtr import read_study
from scripts.runs import machines, read_run

from limbsmith.description import read_table

from .checkout import ROOT
from .figures import write_run

PAPERS = {paper.key: paper for paper in data.papers()}
VERSIONS = PAPERS["ali"].races[0]
HOSTILE = "<script>alert(1)<b>\"'&amp;$\\frac{$]]>{{7*7}}\x00\ud800\u4e2d"
AS_SHOWN = HOSTILE.replace("\x00\ud800", "\ufffd\ufffd")


class Parsed(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(html)
        images = [x.partition("base64,")[2] for x in self.links if x.startswith("data:")]
        self.pictures = [ElementTree.fromstring(base64.b64decode(x)) for x in images]

    def handle_starttag(self, tag, attrs) -> None:
        self.tags |= {tag, *(name for name, _ in attrs)}
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data) -> None:
        self.text += data


def read(*paths: Path):
    return machines(map(read_run, paths))


def versions(hybrid: float, mixed: float, recursive: float, key: str = "cycles") -> dict:
    costs = {"hybrid": hybrid, "mixed": mixed, "recursive": recursive}
    return {f"p521_{name}/mul/adx/latency": {key: x} for name, x in costs.items()}


def test_names_stay_text_and_the_page_needs_nothing_else(tmp_path) -> None:
    counters = {"cycles": 9, "vs_limit": 0.5, f"vs_x{HOSTILE}": 2}
    rows = {f"{HOSTILE}/mul/{HOSTILE}/throughput": counters}
    rows |= {f"int512_toom3/mul/{HOSTILE}/throughput": {f"modelled_{HOSTILE}": 5}}
    rows |= {name.replace("adx", HOSTILE): x for name, x in versions(1, 2, 3).items()}
    facts = dict.fromkeys(("core", "cycles", "governor", "throttling", "arch", "date"), HOSTILE)
    run = write_run(tmp_path / '"><b onload=x>.json', rows, **facts)
    parsed = Parsed(page(read(run), [replace(PAPERS["ali"], counts=[], diagrams=[])], []))
    assert not {"script", "b onload", "onload"} & parsed.tags and AS_SHOWN in parsed.text
    assert all(link.startswith(("#", "data:")) for link in parsed.links)
    assert len(parsed.pictures) == 3
    for picture in parsed.pictures:
        assert not [x for x in picture.iter() if x.tag.endswith(("}script", "}b"))]
        assert AS_SHOWN[:32] in "".join(picture.itertext())


def test_the_page_labels_what_was_not_timed_and_names_what_is_missing(tmp_path) -> None:
    rows = {name: x | {"modelled_n1": 5} for name, x in versions(9, 5, 7, "instructions").items()}
    run = write_run(tmp_path / "a.json", rows, emulated="true", arch="aarch64")
    text = Parsed(page(read(run), [replace(PAPERS["ali"], counts=[], diagrams=[])], [])).text
    assert "QEMU, aarch64, in instructions emulated" in text
    assert "llvm-mca's n1, aarch64, in modelled cycles modelled" in text
    assert "does not hold Mixed beats Hybrid by 1.80" in text
    for target in ("bench", "bench-papers", "bench-curves", "crossovers"):
        assert f"make {target} makes them" in text


@pytest.mark.parametrize(
    ("costs", "verdict", "places"),
    [
        ((100, 110, 120), "holds", [1, 2, 3]),
        ((100, 101, 120), "tie", [1, 2, 3]),
        ((100, 101, 90), "fails", [2, 3, 1]),
    ],
)
def test_a_claim_is_judged_by_the_figures(tmp_path, costs, verdict, places) -> None:
    (found,) = rankings(VERSIONS, views(read(write_run(tmp_path / "a.json", versions(*costs)))))
    assert (found.verdict, list(found.places.values()), found.is_one_run) == (verdict, places, True)


def test_a_ranking_prefers_one_run_and_never_mixes_machines(tmp_path) -> None:
    (first, *rest) = versions(200, 110, 120).items()
    whole = write_run(tmp_path / "whole.json", versions(100, 110, 120))
    newer = write_run(tmp_path / "newer.json", dict([first]), date="2021")
    others = write_run(tmp_path / "others.json", dict(rest))
    foreign = write_run(tmp_path / "foreign.json", dict(rest), core="Core B")

    def judged(*paths: Path):
        return [(x.verdict, x.is_one_run) for x in rankings(VERSIONS, views(read(*paths)))]

    assert judged(whole, newer) == [("holds", True)]
    assert judged(newer, others) == [("fails", False)]
    assert judged(newer, foreign) == []


def test_a_rival_is_read_from_its_ratio(tmp_path) -> None:
    rows = {"secp521r1/scalarmult/avx2x4/iterations:201": {"cycles": 600, "aws-lc": 1.5}}
    rows |= {"e521/scalarmult/avx2x4/iterations:201": {"cycles": 400}}
    shown = views(read(write_run(tmp_path / "a.json", rows)))
    (found,) = rankings(PAPERS["granger"].races[1], shown)
    assert (found.rows["Library"].cost, found.verdict) == (900, "holds")


def test_a_batch_is_never_shown_as_one_element(tmp_path) -> None:
    costs = {"adx/latency": 120, "adx/throughput": 90, "x64/latency": 130, "avx2x4/throughput": 50}
    rows = {f"p521/mul/{x}": {"cycles": cost, "vs_s2n_bignum": 2} for x, cost in costs.items()}
    rows |= {"s2n-bignum/mul/p521/latency": {"cycles": 1, "vs_fiat_crypto": 1}}
    (view,) = views(read(write_run(tmp_path / "a.json", rows)))
    assert [row.cost for row in best_against_peers(view)] == [120, 50]


def test_the_papers_name_real_fields_and_their_figures_bear_out_their_claims(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data.main()
    known = {*CATALOGUE.descriptions, *(read_table(x)["name"] for x in Path().rglob("*.toml"))}
    assert len(PAPERS) == 5
    for race in (race for paper in PAPERS.values() for race in paper.races):
        assert {entrant.row.split("/")[0] for entrant in race.entrants} <= known
        assert {*race.faster, *race.slower} <= {entrant.method for entrant in race.entrants}
        assert bool(race.claim) == bool(race.faster)
        if race.claim and race.then:
            assert max(map(race.then.get, race.faster)) < min(map(race.then.get, race.slower))


def test_counts_come_from_the_generator() -> None:
    karatsuba = data.Count("", "", {"source": {"bits": 128}, "backend": "c64", "mul": "karatsuba"})
    assert counted(karatsuba, "blocks") == "3M"
    squarings = PAPERS["chung"].counts[1]
    for count in squarings.rows if os.environ.get("LIMBSMITH_LONG") else squarings.rows[::4]:
        assert counted(count, "blocks") == count.paper
    schoolbook = PAPERS["granger"].counts[0].rows[0]
    assert [counted(schoolbook, unit) for unit in ("words", "single", "M")] == [
        *("81M + 72Ad", "81M + 144A", "81M")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not JSON"),
        ("\udcff\udcfe\x00", "not JSON"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
        ("[]", "no list of `benchmarks`"),
        ('{"benchmarks": []}', "no `context`"),
        ('{"context": {"format": "2"}, "benchmarks": []}', "later Limbsmith"),
        ('{"context": {}, "benchmarks": []}', "no benchmark in it"),
        ('{"context": {}, "benchmarks": [7]}', r"benchmarks\[0\] has no `name`"),
        ('{"context": {}, "benchmarks": [{"name": "BM_x"}]}', "FIELD/OP/BACKEND"),
        *(
            (
                f'{{"context": {{}}, "benchmarks": [{{"name": "a/b/c", "cycles": {x}}}]}}',
                r"\.cycles",
            )
            for x in ("0", "-1", "NaN", "1e999", '"9"', "true", "null")
        ),
    ],
)
def test_malformed_figures_are_refused(tmp_path, text, cause) -> None:
    (path := tmp_path / "bad.json").write_text(text, errors="surrogateescape")
    with pytest.raises(HarnessError, match=f"bad.json: .*{cause}"):
        read_run(path)
    with pytest.raises(HarnessError, match=r"bad\.json"):
        read_study(path)


def report(folder: Path, *arguments: str, files: str = "") -> subprocess.CompletedProcess[str]:
    path = os.pathsep.join([str(ROOT), str(ROOT / "generator")])
    return subprocess.run(
        [sys.executable, "-m", "scripts.report", *arguments],
        cwd=folder,
        env=os.environ | {"JSON": files, "PYTHONPATH": path},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(("files", "cause"), [("", "make bench"), ("absent.json", "absent.json")])
def test_bad_input_changes_no_file(tmp_path, files, cause) -> None:
    done = report(tmp_path, "out.html", files=files)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.fixture
def benched(tmp_path: Path) -> Path:
    (tmp_path / "build/x86_64").mkdir(parents=True)
    rows = {"p521/mul/adx/latency": {"cycles": 100, "vs_s2n_bignum": 0.91, "vs_fiat_crypto": 1.4}}
    write_run(tmp_path / "build/x86_64/bench.json", rows)
    return tmp_path


def test_the_plot_shows_the_hardest_peer(benched) -> None:
    assert report(benched, "--plot", "plot.svg").returncode == 0
    text = "".join(ElementTree.parse(benched / "plot.svg").getroot().itertext())
    assert "0.91\u00d7 s2n-bignum" in text and "Core A, x86_64 (measured)" in text


@pytest.mark.skipif(not os.environ.get("LIMBSMITH_LONG"), reason="explains forty descriptions")
def test_the_whole_page(benched) -> None:
    assert report(benched, "page.html").returncode == 0
    parsed = Parsed((benched / "page.html").read_text("utf-8"))
    assert all(paper.citation in parsed.text for paper in PAPERS.values())
    assert re.search(r"45M \+ 72A \+ 52Ad\s*45M \+ 72A \+ 52Ad", parsed.text)
