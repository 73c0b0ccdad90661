"""The chart of the manual's page."""

import matplotlib
from matplotlib.figure import Figure

from tests.benchmarks.report import amount

OURS, THEIRS = "#1f6fb2", "#a9b1ba"
# Text stays text, and the same results give the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "turnwire", "font.size": 10}


def draw(results, path):
    panels = {
        "Agent turns a second, 200 conversations\nmore is better": (
            "agents",
            {"Turnwire": "turnwire", "Restate": "restate", "Rivet": "rivet"},
        ),
        "An agent turn, p99 in ms\nless is better": (
            "agents",
            {"Turnwire": "turnwire p99", "Restate": "restate p99", "Rivet": "rivet p99"},
        ),
        "Messages a second, 100 mailboxes\nmore is better": (
            "mailboxes",
            {
                "Turnwire": "turnwire",
                "Redis Streams": results.best_redis(),
                "JetStream, not synced": "jetstream",
            },
        ),
        "Turns a second, 100 sessions\nmore is better": (
            "turns",
            {"Turnwire": "turnwire", "AutoGen, not durable": "autogen"},
        ),
        "One ask at a time, p50 in ms\nless is better": (
            "ask",
            {"Turnwire": "turnwire", "Restate": "restate"},
        ),
        "An answer in Turnwire, p99 in ms\nless is better": (
            "answers",
            {"Idle": "idle p99", "Another's flood": "flood p99", "Its own flood": "own flood p99"},
        ),
    }
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(9.6, 6.3), layout="constrained")
        figure.get_layout_engine().set(hspace=0.12, wspace=0.05, w_pad=0.15, h_pad=0.1)
        for axes, title in zip(figure.subplots(3, 2).flat, panels, strict=True):
            _panel(axes, title, results, *panels[title])
        figure.savefig(path, metadata={"Date": None})


def _panel(axes, title, results, benchmark, figures):
    values = [results.median(benchmark, figure) for figure in figures.values()]
    has_peers = "Turnwire" in figures
    colours = [THEIRS if has_peers and label != "Turnwire" else OURS for label in figures]
    bars = axes.barh(list(figures), values, color=colours, height=0.65)
    axes.bar_label(bars, list(map(amount, values)), padding=4)
    axes.set_title(title, loc="left", fontsize=10.5)
    axes.set(xlim=(0, max(values) * 1.2), ylim=(2.5, -0.5), xticks=[])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
