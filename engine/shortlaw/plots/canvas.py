"""What all the pictures share. They never touch pyplot, so they need no display and leave no state."""

import io
import textwrap
import warnings
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shortlaw.data.messages import cut
from shortlaw.plots.files import picture_format
from shortlaw.store.files import PathLike, write_output
from shortlaw.store.seals import is_sealed, sealed

DATA, DATA_FILL, LAW, QUIET = "#2f5d8a", "#a9c4de", "#d1491f", "#6b6b6b"
_TITLE_WIDTH, _TITLE_LINES = 88, 3
_SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "shortlaw"}
"""Text stays text, which a browser can set in any script. The same picture gives the same bytes."""
_UNDATED: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


class Heading(NamedTuple):
    title: str
    subtitle: str


class Picture(Figure):
    """A matplotlib figure that a notebook shows."""

    def content(self, kind: str) -> bytes:
        buffer = io.BytesIO()
        with matplotlib.rc_context(_SVG), warnings.catch_warnings():
            if kind == "svg":
                warnings.filterwarnings("ignore", "Glyph .* missing from")
            self.savefig(buffer, format=kind, dpi=130, metadata=_UNDATED[kind])
        return buffer.getvalue()

    def saved(self, path: PathLike | None, force: bool) -> "Picture":
        """Itself, once it is written to the path, if there is one."""
        if path is not None:
            write_output(path, [sealed(self.content(picture_format(path, force)))], is_sealed, force)
        return self

    def _repr_png_(self) -> bytes:
        return self.content("png")


def plain(text: str, room: int = 60) -> str:
    """The user's text, cut to length, and in a form that matplotlib will not read as mathematics."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return cut(text, room).replace("$", r"\$")


def picture(heading: Heading, height: float = 5.6) -> Picture:
    lines = textwrap.wrap(heading.title, _TITLE_WIDTH, max_lines=_TITLE_LINES, placeholder=" ...")
    page = Picture(figsize=(9, height + 0.2 * len(lines)), layout="constrained")
    page.suptitle(
        "\n".join(plain(line, _TITLE_WIDTH) for line in lines), family="monospace", size=11, weight="bold"
    )
    page.supxlabel(plain(heading.subtitle, 130), size=9, color=QUIET)
    return page


def label(axes: Axes, x: str, y: str, title: str = "") -> None:
    axes.set(xlabel=x, ylabel=y)
    axes.set_title(title, size=10, loc="left")
    axes.spines[["top", "right"]].set_visible(False)


def legend(axes: Axes, columns: int = 4) -> None:
    """Above the panel, where it can hide nothing."""
    axes.legend(
        loc="lower right", bbox_to_anchor=(1, 1), ncols=columns, frameon=False, fontsize=9, borderaxespad=0.1
    )


def chance_band(axes: Axes, reach: float, is_upright: bool = True) -> None:
    """For residuals in standard deviations, of which 19 in 20 should fall within 2."""
    span, line, limits = (
        (axes.axhspan, axes.axhline, axes.set_ylim)
        if is_upright
        else (axes.axvspan, axes.axvline, axes.set_xlim)
    )
    span(-2, 2, color="0.93", zorder=0)
    line(0, color=LAW, linewidth=1, zorder=1)
    limits(-max(3.2, 1.12 * reach), max(3.2, 1.12 * reach))
