"""What depends on what in a joint law, as a graph. The description runs from the top down."""

from collections.abc import Sequence
from statistics import fmean

from matplotlib.patches import FancyArrowPatch

from shortlaw.language.joint import Joint
from shortlaw.plots.canvas import DATA, DATA_FILL, LAW, QUIET, Picture, plain

_WIDTH, _ROW_HEIGHT, _LETTER_WIDTH = 9.0, 0.8, 0.085
"""In inches."""
_LONGEST_NAME = 24
_SWEEPS = 4
"""So often, down and up again, each row is sorted by where its neighbours lie. That uncrosses arrows."""

Links = dict[tuple[int, int], bool]
"""By parent and child, whether it is a link between values, and not one of gaps."""


def _links(joint: Joint) -> Links:
    layout, links = joint.layout, Links()
    for line in joint.chain:
        for parent in line.parents:
            ends = parent if parent == layout.hidden else layout.column(parent), layout.column(line.variable)
            is_plain = not (layout.is_gap(parent) or layout.is_gap(line.variable))
            links[ends] = links.get(ends, False) or is_plain
    return links


def _rows(order: Sequence[int], links: Links, room: int) -> list[list[int]]:
    """Each node lies below its parents, in the first row that has room. Those with no link come last."""
    parents = {
        node: [own for (own, child), is_plain in links.items() if child == node and is_plain]
        for node in order
    }
    linked, depths, rows = {node for ends in links for node in ends}, dict[int, int](), list[list[int]]()
    for node in (one for one in order if one in linked):
        depth = max((depths[parent] + 1 for parent in parents[node]), default=0)
        while depth < len(rows) and len(rows[depth]) >= room:
            depth += 1
        if depth == len(rows):
            rows.append([])
        rows[depth].append(node)
        depths[node] = depth
    neighbours = {node: [a if b == node else b for a, b in links if node in (a, b)] for node in linked}
    places = {node: (place + 0.5) / len(row) for row in rows for place, node in enumerate(row)}
    for row in (row for _ in range(_SWEEPS) for row in (*rows, *rows[::-1])):
        row.sort(key=lambda node: fmean(places[other] for other in neighbours[node]))
        places |= {node: (place + 0.5) / len(row) for place, node in enumerate(row)}
    alone = [node for node in order if node not in linked]
    return rows + [alone[first : first + room] for first in range(0, len(alone), room)]


def graph_picture(joint: Joint, names: Sequence[str]) -> Picture:
    layout, links = joint.layout, _links(joint)
    titles = {layout.hidden: f"{joint.class_count} hidden classes"} if joint.classes else {}
    titles |= {
        line.variable: plain(names[line.variable], _LONGEST_NAME)
        for line in joint.chain
        if line.variable < layout.width
    }
    room = int(_WIDTH / (0.45 + _LETTER_WIDTH * max(map(len, titles.values()))))
    rows = _rows(list(titles), links, room)
    page = Picture(figsize=(_WIDTH, 0.6 + _ROW_HEIGHT * len(rows)), layout="constrained")
    axes = page.add_subplot(xlim=(0, 1), ylim=(len(rows) - 0.6, -0.4))
    axes.set_axis_off()
    spots = {
        node: ((place + 0.5) / len(row), depth)
        for depth, row in enumerate(rows)
        for place, node in enumerate(row)
    }
    boxes = {}
    for node, spot in spots.items():
        is_hidden = node == layout.hidden
        style = {
            "boxstyle": "round,pad=0.35",
            "facecolor": "white" if is_hidden else DATA_FILL,
            "edgecolor": LAW if is_hidden else DATA,
        }
        boxes[node] = axes.text(
            *spot, titles[node], ha="center", va="center", size=10, bbox=style, zorder=3
        ).get_bbox_patch()
    page.draw_without_rendering()  # An arrow stops at a box, whose size is known only now.
    for (parent, child), is_plain in links.items():
        (x, y), (to_x, to_y) = spots[parent], spots[child]
        # One that passes other rows bends outwards, around what lies between.
        bend = 0.0 if to_y - y == 1 else (0.25 if x + to_x <= 1 else -0.25) * (1 if y != to_y else 0.4)
        arrow = FancyArrowPatch(
            (x, y),
            (to_x, to_y),
            patchA=boxes[parent],
            patchB=boxes[child],
            arrowstyle="-|>",
            mutation_scale=12,
            connectionstyle=f"arc3,rad={bend}",
            color=DATA if is_plain else QUIET,
            linestyle="-" if is_plain else ":",
            linewidth=1.1 if is_plain else 0.8,
            clip_on=False,
        )
        axes.add_patch(arrow).set_in_layout(False)
    caption = "An arrow leads from a column to one that is described with its help."
    page.supxlabel(caption + " Dotted ones concern gaps." * (not all(links.values())), size=9, color=QUIET)
    return page
