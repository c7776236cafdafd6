"""A figure of equal-sized panels, for print and for responsive light or dark web pages."""

import html
import io
from xml.etree import ElementTree

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

INK = "#222222"
"""The foreground colour. HTML output replaces it with `currentColor`."""
BLUE, ORANGE, GREEN, PURPLE = COLOURS = "#2a82cf", "#d9620a", "#0f9a73", "#b565b0"
"""Each has a contrast of at least 3 to 1 with both white and black."""
FONT_SIZE = 10.0
PANEL_WIDTH, PANEL_HEIGHT = 290.0, 220.0
"""In points, as are all sizes here. A panel this wide is legible on a phone."""

_POINTS_PER_INCH = 72
_CSS_PIXELS_PER_INCH = 96
_MAX_COLUMN_COUNT = 2


class Picture(Figure):
    """A Matplotlib figure whose panels, in a web page, stack when the screen is narrow.

    Parameters
    ----------
    panels
        The number of panels, laid out two per row.
    caption
        The figure caption.
    width, height
        The size of one panel, in points.
    """

    def __init__(
        self,
        panels: int = 1,
        caption: str = "",
        width: float = PANEL_WIDTH,
        height: float = PANEL_HEIGHT,
    ) -> None:
        column_count, row_count = min(panels, _MAX_COLUMN_COUNT), -(-panels // _MAX_COLUMN_COUNT)
        width, height = width / _POINTS_PER_INCH, height / _POINTS_PER_INCH
        super().__init__(figsize=(column_count * width, row_count * height))
        self.caption = caption
        cells = (divmod(index, column_count) for index in range(panels))
        self._boxes = [
            Bbox.from_bounds(column * width, (row_count - 1 - row) * height, width, height)
            for row, column in cells
        ]
        self._panels: dict[int, Axes] = {}

    def add_panel(self, index: int, title: str, margins: tuple[float, float, float, float]) -> Axes:
        """Add and return the axes of a panel.

        Parameters
        ----------
        index : int
            The zero-based panel index.
        title : str
            The panel title.
        margins : tuple of float
            The left, bottom, right and top margins, in points.
        """
        box = self._boxes[index]
        left, bottom, right, top = (margin / _POINTS_PER_INCH for margin in margins)
        inner = Bbox.from_extents(box.x0 + left, box.y0 + bottom, box.x1 - right, box.y1 - top)
        inches = self.dpi_scale_trans - self.transFigure
        axes = self.add_axes(inner.transformed(inches).bounds)
        axes.set_label(title)
        axes.annotate(
            title,
            tuple(inches.transform(((box.x0 + box.x1) / 2, box.y1 - 4 / _POINTS_PER_INCH))),
            xycoords=self.transFigure,
            ha="center",
            va="top",
            color=INK,
            size=FONT_SIZE,
            weight="bold",
            parse_math=False,
        )
        self._panels[index] = axes
        return axes

    def add_chart(self, index: int, title: str, x_label: str, y_label: str) -> Axes:
        """Add and return the axes of a panel, styled as a chart.

        Parameters
        ----------
        index : int
            The zero-based panel index.
        title, x_label, y_label : str
            The panel title and the axis labels.
        """
        axes = self.add_panel(index, title, margins=(46, 36, 12, 38))
        axes.set_prop_cycle(color=COLOURS, marker=["o", "s", "^", "D"], markersize=[4, 4, 4.5, 3.5])
        axes.set_facecolor("none")
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[:].set_color(INK)
        axes.tick_params(which="both", colors=INK, labelsize=FONT_SIZE - 1)
        axes.grid(color=INK, alpha=0.12)
        axes.set_xlabel(x_label, color=INK, size=FONT_SIZE)
        axes.set_ylabel(y_label, color=INK, size=FONT_SIZE)
        return axes

    def add_legends(self) -> None:
        """Add a legend above each chart, with up to four labelled lines per row."""
        for axes in self.axes:
            axes.legend(
                loc="lower center",
                bbox_to_anchor=(0.43, 1),
                ncols=4,
                frameon=False,
                labelcolor=INK,
                fontsize=FONT_SIZE - 1.5,
                borderaxespad=0.1,
                columnspacing=0.7,
                handlelength=1.2,
                handletextpad=0.3,
            )

    def html(self) -> str:
        """Return a `<figure>` with an inline SVG for each panel. It needs no style sheet."""
        panels = "".join(self._render_panel_svg(index) for index in sorted(self._panels))
        caption = f"<figcaption>{html.escape(self.caption)}</figcaption>" if self.caption else ""
        return (
            '<figure class="hgtref-picture"><div style="display:flex;flex-wrap:wrap;'
            f'justify-content:center;gap:0.5em">{panels}</div>{caption}</figure>'
        )

    def _render_panel_svg(self, index: int) -> str:
        panel, box, text = self._panels[index], self._boxes[index], io.StringIO()
        hidden_axes = [axes for axes in self.axes if axes is not panel and axes.get_visible()]
        for axes in hidden_axes:
            axes.set_visible(False)
        try:
            with matplotlib.rc_context({"svg.fonttype": "none"}):
                self.savefig(text, format="svg", bbox_inches=box, transparent=True)
        finally:
            for axes in hidden_axes:
                axes.set_visible(True)
        svg = _prepare_inline_svg(text.getvalue())
        pixels = round(box.width * _CSS_PIXELS_PER_INCH)
        svg.attrib = {
            "viewBox": svg.attrib["viewBox"],
            "role": "img",
            "aria-label": str(panel.get_label()),
            "style": f"flex:1 1 {round(0.75 * pixels)}px;min-width:0;max-width:{pixels}px;"
            "stroke-linejoin:round",
        }
        return ElementTree.tostring(svg, encoding="unicode")

    def _repr_html_(self) -> str:
        return self.html()

    def __repr__(self) -> str:
        return f"<Picture: {'; '.join(str(axes.get_label()) for axes in self.axes)}>"


def _prepare_inline_svg(text: str) -> ElementTree.Element:
    """Return SVG for inlining: in `currentColor`, without global styles or group ids."""
    svg = ElementTree.fromstring(text)
    for element in list(svg.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
        if element.tag == "g":
            element.attrib.pop("id", None)
        if style := element.get("style"):
            element.set("style", style.replace(INK, "currentColor"))
    for element in list(svg.iter()):
        element[:] = [child for child in element if child.tag not in ("metadata", "style")]
    return svg
