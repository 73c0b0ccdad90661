"""The results as Markdown, for the terminal and for the marked block of the manual's page."""

from statistics import median

from tests.benchmarks.targets import ROWS, rows

BEGIN = "<!-- figures: written by `make bench ARGS=--write-docs` -->"
END = "<!-- end of figures -->"
CHART = "images/performance.svg"


def amount(value, unit=""):
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}{unit}"


def table(results):
    heading = ["Work", "Turnwire", "Compared with", "Ratio", "Target ratio", "Result"]
    return _table(heading, map(_cells, rows(results)))


def write_docs(results, page):
    from tests.benchmarks import chart

    if missing := [name for name in ROWS if name not in results.benchmarks]:
        raise SystemExit(f"the page needs a full run of: {' '.join(missing)}")
    before, rest = page.read_text().split(BEGIN)
    _, after = rest.split(END)
    chart.draw(results, page.parent / CHART)
    page.write_text("\n\n".join([before + BEGIN, *_paragraphs(results), END + after]))


def _paragraphs(results):
    yield "## Figures"
    yield f"![Turnwire beside its peers, and the time of an answer under load]({CHART})"
    yield table(results)
    yield (
        f"Medians of at least {min(results.each('rounds'))} rounds, at commit "
        f"{_distinct(results, 'commit')}, on {_distinct(results, 'hardware')}. "
        f"A 4 KiB append took {median(results.each('fsync_ms')):.2f} ms to sync."
    )
    systems = {name: each for found in results.each("systems") for name, each in found.items()}
    cells = ([name, each["version"], each["sync"]] for name, each in systems.items())
    yield _table(["System", "Version", "Sync mode"], cells)
    yield "## Where Turnwire loses"
    losses = [row for row in rows(results) if not row.met or (not row.has_target and row.ratio < 1)]
    yield "\n".join(map(_loss, losses)) or "It met every target, and no peer here was faster."


def _cells(row):
    verdict = [row.target, "met" if row.met else "**missed**"] if row.has_target else ["none", ""]
    base = f"{amount(row.base, row.unit)}: {row.versus}"
    return [row.work, amount(row.value, row.unit), base, f"{row.ratio:.2f}", *verdict]


def _loss(row):
    target = f", where the target is {row.target}" if row.has_target else ""
    return f"- {row.work}: {row.ratio:.2f} times the figure for {row.versus}{target}."


def _distinct(results, field):
    return " and ".join(dict.fromkeys(results.each(field)))


def _table(heading, body):
    lines = [f"| {' | '.join(cells)} |" for cells in [heading, *body]]
    lines.insert(1, "|---" * len(heading) + "|")
    return "\n".join(lines)
