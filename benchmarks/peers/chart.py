"""The README's chart: bars for a few jobs, as SVG."""

from peers.jobs import JOBS
from peers.markdown import row_count, time_cell
from peers.results import Results
from peers.systems import PEERS, REWRITERS, SYSTEMS

PANELS = {
    "row_score": "A numeric row UDF",
    "row_email": "A row UDF on text",
    "group_shares": "A function per group",
    "pandas_score": "A pandas UDF",
    "model_trees": "Scoring with boosted trees",
    "python_row": "A UDF that cannot be compiled",
}
COLUMNS, PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, LINE, MARGIN = 3, 296, 100, 122, 18, 16

# It has its own background, since a page's theme may differ from the browser's.
STYLE = """
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.page { fill: #ffffff } .strong { font-weight: 600 }
.ours { fill: #d9480f } .function { fill: #7d8894 } .rewrite { fill: #1c7ed6 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .ours { fill: #ff8a4c } .rewrite { fill: #58a6ff }
}
"""
LEGEND = {
    "ours": "Broadhead",
    "function": "The same Python function elsewhere",
    "rewrite": "Rewritten by hand, without Python",
}


def text(x, y, words, style="", anchor="start"):
    return f'<text x="{x:.0f}" y="{y}" class="{style}" text-anchor="{anchor}">{words}</text>'


def bar(x, y, width, style):
    return f'<rect x="{x}" y="{y - 10}" width="{width:.1f}" height="12" class="{style}"/>'


def panel(results: Results, job: str, left: int, top: int) -> list[str]:
    """Each panel has its own linear scale."""
    entries = [(name, "function") for name in ("broadhead", *PEERS)] + [
        (name, "rewrite") for name in REWRITERS
    ]
    lengths = {
        entry: results.seconds(job, *entry) or outcome.get("stopped_after", 0)
        for entry in entries
        if (outcome := results.get(job, *entry))
    }
    rows = row_count(JOBS[job].rows_at(results.scale))
    parts = [text(left, top, f"{PANELS[job]}, {rows} rows", "strong")]
    for line, ((system, way), seconds) in enumerate(lengths.items(), 1):
        x, y, is_ours = left + LABEL_WIDTH, top + 4 + LINE * line, system == "broadhead"
        width = max(BAR_WIDTH * seconds / max(lengths.values()), 2) if seconds else 0
        label = SYSTEMS[system].title + " rewrite" * (way == "rewrite")
        parts += [
            text(x - 6, y, label, "strong" * is_ours, anchor="end"),
            bar(x, y, width, "ours" if is_ours else way),
            text(
                x + width + 5,
                y,
                time_cell(results, job, system, way).rstrip("†"),
                "strong" * is_ours,
            ),
        ]
    return parts


def draw(results: Results) -> str:
    panel_height = LINE * (len(PEERS) + len(REWRITERS) + 3)
    width = 2 * MARGIN + COLUMNS * PANEL_WIDTH
    height = 48 + panel_height * -(-len(PANELS) // COLUMNS)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img">',
        "<title>Milliseconds per job, on Broadhead and its peers</title>",
        f"<style>{STYLE}</style>",
        f'<rect class="page" width="{width}" height="{height}" rx="6"/>',
        text(MARGIN, 26, "Milliseconds: shorter is faster", "strong"),
    ]
    x = 250
    for style, words in LEGEND.items():
        parts += [bar(x, 26, 12, style), text(x + 18, 26, words)]
        x += 40 + round(6.4 * len(words))
    for place, job in enumerate(PANELS):
        row, column = divmod(place, COLUMNS)
        parts += panel(results, job, MARGIN + column * PANEL_WIDTH, 62 + row * panel_height)
    return "\n".join([*parts, "</svg>", ""])
