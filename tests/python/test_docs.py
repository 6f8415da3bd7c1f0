"""Runs each page's examples in order, in a folder of its own, as a reader would."""

import json
import os
import platform
import re
import shlex
import sys

import click
import pytest
from manual import PAGES, ROOT, anchors, examples, links, pictures, spans
from toolchain import STRICT, run

import limbsmith
from limbsmith import cli
from limbsmith.description import read_table

LONG = bool(os.environ.get("LIMBSMITH_LONG"))
MAKEFILES = "".join((ROOT / name).read_text() for name in ("Makefile", "make/settings.mk"))
MAKEFILES += (ROOT / "make/build.mk").read_text()
OUTSIDE = re.compile(r"\b(sudo|apt-get|ssh|scp)\b|://|&$", re.MULTILINE)
FIELD_KEYS = {"modulus", "polynomial", "bits"}
MY_TOML = next(x.text for x in examples(PAGES[0].read_text("utf-8")) if x.language == "toml")
FILE_NAME = re.compile(r"(?:#|//) (\w+\.(?:toml|c))\n")
SOURCE = re.compile(r"# (generator/\S+\.py)\n")
NEEDS_X86_64 = {"first-product.md"}  # it runs and proves that target's assembly

BACKENDS = {"x86_64": "x86_64 --backend x64,c64", "aarch64": "aarch64 --backend a64,c64"}

# To save time, `generate` writes one back end and its C. make and pip have tests of their own.
PRELUDE = f"""set -euo pipefail
limbsmith() {{
  if [[ $1 == generate && $* != *--target* && $* != *--backend* ]]; then
    set -- "$@" --target {BACKENDS.get(platform.machine(), "armv7 --backend armv6,c32")}
  fi
  if [[ $1 == tune ]]; then
    [[ {LONG:d} == 1 && $* != *--host* ]] || return 0
    set -- "$@" --budget 2
  fi
  {shlex.quote(sys.executable)} -m limbsmith "$@"
}}
make() {{ :; }}
pip() {{ :; }}
"""


class Reader:
    """Has the README's description as my.toml, and someone else's object as theirs.o."""

    def __init__(self, folder):
        self.folder = folder
        self.printed = ""
        (folder / "examples").symlink_to(ROOT / "examples")
        (folder / "my.toml").write_text(MY_TOML)
        self.description = read_table(folder / "my.toml")

    def follow(self, markdown):
        for span in spans(markdown):
            if re.match(r"make( |$)", span):
                check_make(shlex.split(span)[1:])
        for example in examples(markdown):
            print(f"line {example.line}:\n{example.text}")
            if example.language == "sh":
                check_commands(example.text)
            if named := FILE_NAME.match(example.text):
                (self.folder / named[1]).write_text(example.text, "utf-8")
            runner = getattr(self, f"run_{example.language}", None)
            if runner and (not example.mark or (example.mark == "long" and LONG)):
                runner(example.text)
        for name in pictures(markdown):
            if (drawn := self.folder / name).exists():
                assert (ROOT / "docs" / name).read_bytes() == drawn.read_bytes(), f"redraw {name}"

    def run_sh(self, text):
        assert not OUTSIDE.search(text), "this reaches outside its folder, so mark it `never`"
        if "theirs.o" in text:
            limbsmith.generate("p25519_5x51", ops="mul", name="theirs").write(self.folder)
            run("sh", "-c", "cc -r -nostdlib theirs_*.S -o theirs.o", cwd=self.folder)
        self.printed = run("timeout", "900", "bash", "-c", PRELUDE + text, cwd=self.folder)

    def run_output(self, text):
        assert is_excerpt(text, self.printed), f"the commands now print:\n{self.printed}"

    def run_asm(self, text):
        files = [x.read_text("utf-8") for x in self.folder.rglob("*.S")]
        assert any(is_excerpt(text, x) for x in files), "no generated file has these lines"

    def run_python(self, text):
        if quoted := SOURCE.match(text):
            source = (ROOT / quoted[1]).read_text("utf-8")
            assert is_excerpt(text[quoted.end() :], source), f"{quoted[1]} has changed"
        else:
            run(sys.executable, "-c", text, cwd=self.folder)

    def run_rust(self, text):
        """A program that uses the page's crate."""
        (crate,) = (path.parent for path in self.folder.glob("*/Cargo.toml"))
        (crate / "examples").mkdir(exist_ok=True)
        (crate / "examples/example.rs").write_text(text, "utf-8")
        run("cargo", "run", "--quiet", "--example", "example", cwd=crate)

    def run_json(self, text):
        json.loads(text)

    def run_toml(self, text):
        """A part of a description is added to the page's last whole one."""
        (path := self.folder / "example.toml").write_text(text, "utf-8")
        table = read_table(path)
        if FIELD_KEYS & table.keys():
            self.description = table
        field = {key: x for key, x in self.description.items() if key in {*FIELD_KEYS, "t"}}
        ops = {} if {"ops", "host", "formulas"} & table.keys() else {"ops": ["mul"]}
        assert limbsmith.generate(field | ops | table, targets="c", backends="c64").files

    def run_c(self, text):
        """Declarations or statements, compiled against the headers whose names they use."""
        headers = {x.stem: x for x in (*ROOT.glob("c_fallback/*.h"), *self.folder.rglob("*.h"))}
        flags = ["-std=c99", "-fsyntax-only", "-include", "stdint.h", "-include", "stddef.h"]
        for name in (name for name in headers if re.search(rf"\b{name}[_.]", text)):
            flags += ["-include", headers[name], f"-I{headers[name].parent}"]
        is_statements = re.search(r"^(for |if |\w+\()", text, re.MULTILINE)
        (path := self.folder / "example.c").write_text(
            f"void example(void) {{\n{text}}}\n" if is_statements else text
        )
        run("cc", *STRICT, "-Wno-unused-function", *flags, path)


def is_excerpt(excerpt, whole):
    """Whole lines in order, whatever their indentation. A line of `...` skips any number."""
    lines = (x.strip() for x in excerpt.splitlines())
    pattern = "".join(r"(?:.*\n)*?" if x == "..." else rf" *{re.escape(x)}\n" for x in lines)
    return re.search(f"^{pattern}", whole, re.MULTILINE) is not None


def broken_links(page):
    markdown = page.read_text("utf-8")
    for link in (x for x in links(markdown) + pictures(markdown) if "://" not in x):
        name, _, anchor = link.partition("#")
        path = page.parent / name if name else page
        if not path.exists() or (anchor and anchor not in anchors(path.read_text("utf-8"))):
            yield link


def check_commands(text):
    """What is not run must still be a command that exists, with options that it has."""
    for line in text.replace("\\\n", " ").splitlines():
        if line.startswith(("make ", "limbsmith ")):
            program, *words = shlex.split(re.split(r" (?:[|>]|&&) ", line)[0], comments=True)
            (check_make if program == "make" else check_limbsmith)(words)


def check_make(words):
    targets = re.search(r"^\.PHONY:((?:.*\\\n)*.*)", MAKEFILES, re.MULTILINE)[1].split()
    for word in words:
        name, is_setting, value = word.partition("=")
        if not is_setting:
            assert name in targets, f"make has no target {name}"
            continue
        assert re.search(rf"\b{name}\b", MAKEFILES), f"make has no setting {name}"
        known = {*limbsmith.catalogue().descriptions, "all", "fields"}
        known |= {path.stem for path in (ROOT / "bench/descriptions").glob("*.toml")}
        for source in re.findall(r"(?<!\S)[a-z][\w-]*(?!\S)", value) if name == "DESC" else ():
            assert source in known, f"the catalogue has no {source}"


def check_limbsmith(words):
    command = cli.main
    while isinstance(command, click.Group):
        assert words[0] in command.commands, f"there is no command {words[0]}"
        command, words = command.commands[words[0]], words[1:]
    options = {name for option in command.params for name in (*option.opts, *option.secondary_opts)}
    assert {word.split("=")[0] for word in words if word.startswith("--")} <= options


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_work(page, tmp_path):
    if page.name in NEEDS_X86_64 and platform.machine() != "x86_64":
        pytest.skip("the page is for x86-64")
    Reader(tmp_path).follow(page.read_text("utf-8"))


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    assert not list(broken_links(page))


def test_a_broken_link_is_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text("# A `b`\n[1](#a-b) [2](a.md#c) [3](b.md) ![4](c.svg)")
    assert list(broken_links(page)) == ["a.md#c", "b.md", "c.svg"]


@pytest.mark.parametrize(
    "markdown",
    [
        "    limbsmith explain no_such_field",
        "    false | cat",
        "    echo sudo",
        "<!-- example: never, a reason -->\n\n    limbsmith generate p521 --no-such-option",
        "<!-- example: never -->\n\n    make bench",
        "Run `make no-such-target`.",
        "    make bench DESC='p521 p522'",
        "    make bench NO_SUCH_SETTING=1",
        '```toml\n[mul]\ndecomposition = "no_such_rule"\n```',
        "```python\nimport limbsmith\nlimbsmith.no_such_name\n```",
        "```python\n# generator/limbsmith/api.py\npass  # not there\n```",
        "```c\np521_elem a;\np521_mul(&a, &a);\n```",
        "```c\nint p521_mul(void);\n```",
        "    echo 12\n\n```output\n2\n```",
        "    seq 3\n\n```output\n1\n3\n```",
        "    seq 3\n\n```output\n3\n...\n1\n```",
        "    echo ret > a.S\n\n```asm\nnop\n```",
        "    echo other > small.svg\n\n![A stale picture](small.svg)",
    ],
)
def test_a_broken_example_is_noticed(markdown, tmp_path):
    with pytest.raises((AssertionError, limbsmith.InputError)):
        Reader(tmp_path).follow(markdown)


def test_a_mark_holds_for_one_block(tmp_path):
    Reader(tmp_path).follow(
        "<!-- example: never, a reason -->\n\n    touch a\n\nAnd\n\n    touch b"
    )
    assert not (tmp_path / "a").exists() and (tmp_path / "b").exists()
