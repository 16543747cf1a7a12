"""Charts use the light theme's colors from site.css. `DARK_COLORS` maps each to its dark equivalent."""

TEXT, MUTED_TEXT, EDGE, LINE, ACCENT = "#1f2226", "#5f6368", "#8d8a82", "#dfdcd3", "#24507a"
SERIES = [ACCENT, "#c0662b", "#2f8560", "#a23b52", "#7a5ea8", "#9a7d12", "#2a8ea3", "#70757c"]
DIVERGING = ["#b3592a", "#cf865c", "#e3b594", "#c9c6bd", "#9db8d2", "#5f89b1", "#2b5985"]  # from the worst to the best

DARK_COLORS = dict(
    zip(
        [TEXT, MUTED_TEXT, EDGE, LINE, *SERIES, *DIVERGING],
        [
            *("#e7e5e0", "#a5aab1", "#757c85", "#353a41"),
            *("#8fb8e0", "#eba36f", "#7cc9a2", "#ea8fa2", "#b9a1e0", "#d9c064", "#6fcbdd", "#b0b5bc"),
            *("#e0935f", "#b0744c", "#7d5a43", "#54585e", "#45637f", "#648db4", "#93bde6"),
        ],
        strict=True,
    )
)
