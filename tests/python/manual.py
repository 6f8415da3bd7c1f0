"""The examples in README.md and docs/, as docs/contributing.md says to write and mark them."""

import re
import shutil
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_MARK = re.compile(r"<!-- example: (long|never)(, \S.*)? -->\s*")
_COMMANDS = ("limbsmith", "make", "pip", "cd", "for", "sudo", "dask", "tar")


@dataclass(frozen=True)
class Example:
    line: int
    language: str  # sh, toml, python, c, rust, json, output or asm; any other is not an example
    text: str
    mark: str  # long, never, or empty


def examples(markdown):
    mark = ""
    for token in MarkdownIt().parse(markdown):
        if token.type in ("fence", "code_block"):
            language = token.info or ("sh" if _is_command(token.content) else "text")
            yield Example(token.map[0] + 1, language, token.content, mark)
        mark = ""
        if token.type == "html_block" and "example" in token.content:
            found = _MARK.fullmatch(token.content)
            assert found and (found[1] == "long" or found[2]), f"a bad mark: {token.content}"
            mark = found[1]


def spans(markdown):
    """The code within sentences and tables."""
    return [x.content for x in _inline(markdown) if x.type == "code_inline"]


def pictures(markdown):
    return [x.attrs["src"] for x in _inline(markdown) if x.type == "image"]


def links(markdown):
    return [x.attrs["href"] for x in _inline(markdown) if x.type == "link_open"]


def anchors(markdown):
    """Of the headings, as GitHub spells them."""
    tokens = MarkdownIt().parse(markdown)
    titles = (text.content for tag, text in pairwise(tokens) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def _inline(markdown):
    for token in MarkdownIt().enable("table").parse(markdown):
        yield from token.children or ()


def _is_command(text):
    first = text.split()[0]
    return first in _COMMANDS or first.startswith("./") or bool(shutil.which(first))
