"""The gap chart: people and an agent in each category, joined by a line."""

from html import escape
from itertools import cycle

import plotly.graph_objects as go

from scoring.catalog import category_name
from scoring.statistics import OVERALL, Gap

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
PEOPLE_COLOUR = "#0072b2"
AGENT_COLOURS = ["#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"]
GRID_COLOUR = "rgba(128, 128, 128, 0.25)"
ROW_PIXELS = 48


def figure(gaps: list[Gap]) -> go.Figure:
    """Each agent has its own rows, since it may share other tasks with people than the next."""
    gaps = sorted(gaps, key=lambda gap: (gap.category == OVERALL, gap.category, gap.agent))
    rows = dict(enumerate(gaps))
    agents = sorted({gap.agent for gap in gaps})
    chart = go.Figure()
    chart.add_scatter(
        x=[x for gap in gaps for x in (gap.human, gap.model, None)],
        y=[y for row in rows for y in (row, row, None)],
        mode="lines",
        line={"color": "rgba(128, 128, 128, 0.7)", "width": 3},
        hoverinfo="skip",
        showlegend=False,
    )
    people = {row: gap.human for row, gap in rows.items()}
    _add_side(chart, "People", people, rows, {"color": PEOPLE_COLOUR, "size": 22})
    for agent, colour in zip(agents, cycle(AGENT_COLOURS)):
        own = {row: gap.model for row, gap in rows.items() if gap.agent == agent}
        _add_side(chart, agent, own, rows, {"color": colour, "size": 12, "symbol": "diamond"})
    # Plotly reads tags in labels, so names are escaped.
    labels = [escape(category_name(gap.category), quote=False) for gap in gaps]
    if len(agents) > 1:
        labels = [
            f"{label} · {escape(gap.agent, quote=False)}"
            for label, gap in zip(labels, gaps, strict=True)
        ]
    axis = {"gridcolor": GRID_COLOUR, "zeroline": False, "fixedrange": True, "automargin": True}
    chart.update_layout(
        template="none",
        height=130 + ROW_PIXELS * len(rows),
        margin={"l": 10, "r": 20, "t": 40, "b": 50},
        paper_bgcolor="rgba(0, 0, 0, 0)",
        plot_bgcolor="rgba(0, 0, 0, 0)",
        font={"family": "system-ui, sans-serif", "size": 14},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        xaxis=axis | {"title": "Mean score", "range": [-0.04, 1.04], "tickformat": ".0%"},
        yaxis=axis | {"tickvals": list(rows), "ticktext": labels, "range": [len(rows) - 0.5, -0.5]},
    )
    return chart


def _add_side(
    chart: go.Figure, name: str, scores: dict[int, float], rows: dict[int, Gap], marker: object
) -> None:
    chart.add_scatter(
        name=escape(name, quote=False),
        x=list(scores.values()),
        y=list(scores),
        customdata=[[rows[row].category, rows[row].tasks] for row in scores],
        hovertemplate="%{x:.0%}, tasks: %{customdata[1]}",
        mode="markers",
        marker=marker,
    )
