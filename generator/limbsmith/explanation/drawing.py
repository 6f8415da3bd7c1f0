"""A product's matrix and its blocks, as SVG."""

from __future__ import annotations

import colorsys
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from ..description import Description
from ..ir.decomposition.tree import Tree
from ..output.comments import field_name
from ..output.render import environment
from .analysis import Analysis

_MARGIN = 24
_TOP = 84
_ROW = 26
_CHARACTER = 7.3  # the width of one character of 12-pixel monospace
_PANEL = 96
_LEAST_WIDTH = 620
_HUES = (210, 30, 140, 340, 265, 55, 180, 0, 95, 300)


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    fill: str = "none"
    stroke: float = 0.0
    text: str = ""


@dataclass(frozen=True)
class Caption:
    x: float
    y: float
    text: str


def is_drawing(text: str) -> bool:
    """Whether `draw` made this, going by its heading. An empty file is a place kept for one."""
    return not text or bool(re.match(r"<svg .*\n.*\n<title>(.*\n){3}<text .*\(schoolbook: ", text))


def draw(description: Description, analysis: Analysis) -> str:
    matrix, tree = analysis.matrix, analysis.tree
    cell = 14 + _CHARACTER * max((len(entry) for row in matrix for entry in row), default=0)
    boxes = _matrix(matrix, tree, cell)
    rule = description.rules.get(tree.method)
    if boxes and tree.block and rule and rule.kind == "toeplitz":
        boxes += _key(rule.ways, _TOP + len(matrix) * _ROW + 12)
    right = max((box.x + box.width for box in boxes), default=0)
    bottom = max((box.y + box.height for box in boxes), default=_TOP)
    titles = [
        f"{description.name}: {field_name(description)}"[:100],
        f"{analysis.decomposition[:100]}: {analysis.cost} (schoolbook: {analysis.schoolbook})",
    ]
    width = max(right, _LEAST_WIDTH, _MARGIN + _CHARACTER * 1.1 * max(map(len, titles)))
    panels, captions = _products(tree, bottom + 36, width)
    return _svg(titles, boxes + panels, captions, width, bottom)


def draw_levels(titles: Sequence[str], levels: Sequence[tuple[int, int, str]]) -> str:
    """A Toeplitz matrix for each level of a tree, given its depth, its ways and its caption."""
    boxes, captions, side = [], [], _PANEL / 2
    for row, (depth, ways, text) in enumerate(levels):
        x, y, block = _MARGIN + 20 * depth, _TOP + row * (side + 12), side / ways
        cells = product(range(ways), repeat=2)
        boxes += [
            Box(x + j * block, y + i * block, block, block, _colour(i - j), 0.6) for i, j in cells
        ]
        captions.append(Caption(x + side + 12, y + side / 2 + 4, text))
    ends = [each.x + _CHARACTER * len(each.text) for each in captions]
    width = max(*ends, _MARGIN + _CHARACTER * 1.1 * max(map(len, titles)))
    return _svg(titles, boxes, captions, width, _TOP + len(levels) * (side + 12))


def _svg(
    titles: Sequence[str], boxes: list[Box], captions: list[Caption], width: float, bottom: float
) -> str:
    return (
        environment()
        .get_template("matrix.svg.j2")
        .render(
            titles=titles,
            boxes=boxes,
            captions=captions,
            margin=_MARGIN,
            width=round(width + _MARGIN),
            height=round(max([bottom, *(caption.y for caption in captions)]) + _MARGIN),
        )
    )


def _colour(index: int) -> str:
    """Spelled in RGB, since not every renderer reads hsl()."""
    parts = colorsys.hls_to_rgb(_HUES[index % len(_HUES)] / 360, 0.88, 0.7)
    return "#" + "".join(f"{round(255 * part):02x}" for part in parts)


def _matrix(matrix: tuple[tuple[str, ...], ...], tree: Tree, cell: float) -> list[Box]:
    """Blocks on one diagonal share a colour, as they share their entries."""
    if not matrix:
        return []
    rows, columns = len(matrix), len(matrix[0])
    block = _block(tree, rows)
    boxes = [
        Box(
            _MARGIN + j * cell,
            _TOP + i * _ROW,
            cell,
            _ROW,
            _colour(i // block - j // block) if entry else "none",
            0.2,
            entry,
        )
        for i, row in enumerate(matrix)
        for j, entry in enumerate(row)
    ]
    boxes += _grid(tree, Box(_MARGIN, _TOP, columns * cell, rows * _ROW), rows, columns, 2.4)
    left = _MARGIN + columns * cell + 16
    boxes += [Box(left, _TOP + j * _ROW, 40, _ROW, "#eeeeee", 0.2, f"b{j}") for j in range(columns)]
    step = block if block > 1 else columns
    for j in range(0, columns, step):
        height = min(step, columns - j) * _ROW
        boxes.append(Box(left, _TOP + j * _ROW, 40, height, stroke=2.4))
    return boxes


def _key(ways: int, top: float) -> list[Box]:
    """Which colour is which of a Toeplitz rule's blocks."""
    return [
        Box(_MARGIN + 44 * index, top, 38, 22, _colour(index - ways + 1), 0.6, f"t{index}")
        for index in range(2 * ways - 1)
    ]


def _block(tree: Tree, size: int) -> int:
    """The first division of the whole matrix, below any node that only wraps its products."""
    while not tree.block and tree.children and tree.children[0].size == size:
        tree = tree.children[0]
    return tree.block or 1


def _grid(tree: Tree, area: Box, rows: int, columns: int, stroke: float) -> list[Box]:
    """Outline an area and its blocks, and theirs too where every product splits alike."""
    boxes = [Box(area.x, area.y, area.width, area.height, stroke=stroke)]
    cell, row = area.width / columns, area.height / rows
    if not tree.block:  # a leaf, two triangles or a border, whose corner the tree does not give
        for child in tree.children[:1]:
            high, wide = min(child.size, rows), min(child.size, columns)
            boxes += _grid(child, Box(area.x, area.y, wide * cell, high * row), high, wide, stroke)
        return boxes
    alike = len({(child.method, child.block) for child in tree.children}) == 1
    for i in range(0, rows, tree.block):
        for j in range(0, columns, tree.block):
            high, wide = min(tree.block, rows - i), min(tree.block, columns - j)
            part = Box(area.x + j * cell, area.y + i * row, wide * cell, high * row, stroke=stroke)
            boxes.append(part)
            if alike:
                boxes += _grid(tree.children[0], part, high, wide, stroke / 2.5)
    return boxes


def _products(tree: Tree, top: float, width: float) -> tuple[list[Box], list[Caption]]:
    """A square for each of the top rule's products, divided as that product is."""
    boxes: list[Box] = []
    captions: list[Caption] = []
    texts = [
        (child.label[:60], f"{child.method}, {child.multiplications}M") for child in tree.children
    ]
    longest = max((len(line) for lines in texts for line in lines), default=0)
    pitch = max(_PANEL, _CHARACTER * longest) + 20
    across = max(1, int((width - _MARGIN + 20) // pitch))
    for index, (child, lines) in enumerate(zip(tree.children, texts, strict=True)):
        x, y = _MARGIN + index % across * pitch, top + index // across * (_PANEL + 56)
        area = Box(x, y, _PANEL, _PANEL, "#f4f4f4")
        limb = _PANEL / child.size
        boxes.append(area)
        boxes += [Box(x + k * limb, y, limb, _PANEL, stroke=0.15) for k in range(child.size)]
        boxes += [Box(x, y + k * limb, _PANEL, limb, stroke=0.15) for k in range(child.size)]
        boxes += _grid(child, area, child.size, child.size, 1.4)
        captions += [Caption(x, y + _PANEL + 16 * n, line) for n, line in enumerate(lines, 1)]
    return boxes, captions
