"""LaTeX with booktabs tables, which compiles alone or can be included in a paper."""

from collections.abc import Iterator

from cvplatform.reports.document import Block, HeadingBlock, ParagraphBlock, ReportDocument, TableBlock, TableCell
from cvplatform.reports.formatting import append_parenthetical, is_chinese_active

PREAMBLE = r"""%% !TeX program = xelatex
%% Compile this file with XeLaTeX, or \input it into a document that has these packages.
\ifdefined\section\else
\documentclass{article}
\usepackage{booktabs,float,graphicx,longtable}%s
\def\courtviewalone{}\begin{document}\sloppy
\fi"""
POSTAMBLE = r"\ifdefined\courtviewalone\def\courtviewalone{\end{document}}\expandafter\courtviewalone\fi"
ESCAPES = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}\allowbreak{}", "[": "{[}", "]": "{]}", "*": "{*}"}
    | {"−": "$-$", "±": r"$\pm$", "×": r"$\times$", "≤": r"$\le$", "·": r"$\cdot$", "–": "--"}
    | {"\N{NO-BREAK SPACE}": "~", "α": r"$\alpha$", "κ": r"$\kappa$", "ρ": r"$\rho$", "τ": r"$\tau$"}
    | dict.fromkeys(map(chr, [*range(32), 127]), " ")
)
ENGLISH_QUOTES = str.maketrans({"“": "``", "”": "''"})  # ctex would set them as wide as a Chinese character
MAX_UNWRAPPED_LENGTH = 60  # a column with more characters than this wraps


def render_latex(document: ReportDocument) -> str:
    parts = list(filter(None, [escape_latex(document.notice)]))
    for section in document.sections:
        parts.append(rf"\section*{{{escape_latex(section.title or document.title)}}}")
        parts += (text for block in section.blocks for text in _render_block(block, document.stamp))
    body = "\n\n".join(parts)
    body = body if is_chinese_active() else body.translate(ENGLISH_QUOTES)
    ctex = (
        "\n\\usepackage{ctex}" if is_chinese_active() else "\n\\usepackage[scheme=plain]{ctex}" * (not body.isascii())
    )
    return f"{PREAMBLE % ctex}\n\n{body}\n\n{POSTAMBLE}\n"


def escape_latex(text: str) -> str:
    return text.translate(ESCAPES)


def _render_block(block: Block, stamp: str) -> Iterator[str]:
    match block:
        case HeadingBlock():
            yield rf"\subsection*{{{escape_latex(block.text)}}}"
        case ParagraphBlock():
            yield escape_latex(block.text)
        case TableBlock():
            yield "\n".join(_render_table(block, stamp))


def _render_table(table: TableBlock, stamp: str) -> list[str]:
    split_flags = [
        any(row[column].mark or row[column].note for row in table.rows) for column in range(len(table.header))
    ]
    columns = "".join(_get_alignment(table, column) + "@{}l" * is_split for column, is_split in enumerate(split_flags))
    titles = [
        rf"\multicolumn{{2}}{{c}}{{{title}}}" if is_split else title
        for title, is_split in zip(map(escape_latex, table.header), split_flags, strict=True)
    ]
    caption = rf"\caption{{{escape_latex(append_parenthetical(table.caption, stamp) if stamp else table.caption)}}}"
    header = [r"\toprule", " & ".join(titles) + r" \\", r"\midrule"]
    body = [
        *(" & ".join(map(_render_cell, row, split_flags, strict=True)) + r" \\" for row in table.rows),
        r"\bottomrule",
    ]
    if table.is_long:
        return [
            rf"{{\scriptsize\tabcolsep=2pt\begin{{longtable}}{{{columns}}}",
            caption + r" \\",
            *header,
            r"\endhead",
            *body,
            r"\end{longtable}}",
        ]
    tabular = [rf"\begin{{tabular}}{{{columns}}}", *header, *body, r"\end{tabular}"]
    fitted = [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%", *tabular, "}"]
    return [r"\begin{table}[H]", r"\centering", *fitted, caption, r"\end{table}"]


def _get_alignment(table: TableBlock, column: int) -> str:
    if column >= table.label_columns:
        return "r"
    return r"p{0.65\linewidth}" if any(len(row[column].text) > MAX_UNWRAPPED_LENGTH for row in table.rows) else "l"


def _render_cell(cell: TableCell, is_split: bool) -> str:
    """Render `cell`. If `is_split`, its mark and interval get their own column, so that the numbers align."""
    text = rf"\textbf{{{escape_latex(cell.text)}}}" if cell.is_bold else escape_latex(cell.text)
    mark = f"$^{{{cell.mark}}}$" if cell.mark else ""
    return text + " &" * is_split + mark + (rf"~{{\scriptsize {escape_latex(cell.note)}}}" if cell.note else "")
