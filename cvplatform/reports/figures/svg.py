"""Rendering charts as SVG. Text is not converted to paths, so the server needs no Chinese font."""

import io
import re
import threading
import warnings
from base64 import b64encode
from functools import lru_cache

from django.core.cache import cache

from cvplatform.reports.cache import compute_digest
from cvplatform.reports.figures.charts import Chart
from cvplatform.reports.figures.colors import DARK_COLORS, EDGE, LINE, MUTED_TEXT, TEXT

SVG_CACHE_SECONDS = 24 * 3600
FONTS = "system-ui, 'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif"
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "courtview",  # makes element IDs deterministic
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "figure.constrained_layout.hspace": 0.08,
    "figure.constrained_layout.wspace": 0.06,
    "text.color": TEXT,
    "axes.edgecolor": EDGE,
    "axes.labelcolor": MUTED_TEXT,
    "axes.titlesize": 9,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": LINE,
    "xtick.color": EDGE,
    "xtick.labelcolor": TEXT,
    "ytick.color": EDGE,
    "ytick.labelcolor": TEXT,
    "legend.frameon": False,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
}
_TAG_PATTERN, _COLOR_PATTERN = re.compile(r"<[^>]+>"), re.compile(r"#[0-9a-f]{6}\b")
_MATPLOTLIB_LOCK = threading.Lock()  # matplotlib's settings are process-wide


def render_svg(chart: Chart, stamp: str = "") -> str:
    """Return the SVG. It depends only on the arguments, so each process memoizes it by their digest."""
    key = f"svg:{compute_digest(chart, stamp)}"
    return str(cache.get_or_set(key, lambda: _draw_chart(chart, stamp), SVG_CACHE_SECONDS))


@lru_cache(maxsize=64)
def apply_dark_colors(image: str) -> str:
    return _TAG_PATTERN.sub(
        lambda tag: _COLOR_PATTERN.sub(lambda color: DARK_COLORS.get(color[0], color[0]), tag[0]), image
    )


def to_data_url(image: str) -> str:
    """Return `image` as a data URL. In an img element, SVG runs no script and the CSP allows its inline styles."""
    return "data:image/svg+xml;base64," + b64encode(image.encode()).decode()


def _draw_chart(chart: Chart, stamp: str) -> str:
    from matplotlib import style
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure

    file = io.StringIO()
    with _MATPLOTLIB_LOCK, style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts render them
        figure = FigureCanvasSVG(Figure(layout="constrained", dpi=72)).figure
        chart.draw(figure)
        if stamp:
            figure.set_figheight(figure.get_figheight() + 0.2)
            figure.suptitle(stamp, x=0.99, horizontalalignment="right", color=MUTED_TEXT, fontsize=8)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)  # otherwise `savefig` draws everything twice
        figure.savefig(file, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return file.getvalue().replace("'DejaVu Sans', sans-serif", FONTS)
