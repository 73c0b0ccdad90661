"""The manual's tables say what the code does."""

import re
from dataclasses import asdict
from pathlib import Path

import pytest

from turnwire_actors.kernel.limits import Limits
from turnwire_actors.kernel.words import word
from turnwire_actors.mail import delivery
from turnwire_actors.turn_owner import state as turns
from turnwire_api import v1 as pb
from turnwire_services.settings import ServerTable, load_settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


def section(page, heading):
    return (ROOT / "docs" / page).read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]


def rows(text):
    return [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("| `")]


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


@pytest.mark.parametrize(
    ("heading", "enum", "table"),
    [
        ("Delivery states", pb.DeliveryState, delivery.TRANSITIONS),
        ("Turns", pb.TurnState, turns.TRANSITIONS),
    ],
)
def test_the_transitions_shown_are_the_real_ones(heading, enum, table):
    shown = {quoted(a)[0]: set(quoted(b)) for a, b in rows(section("concepts.md", heading))}
    real = {word(enum, a): {word(enum, b) for b in to} for a, to in table.items() if a and to}
    assert shown == real


def test_every_limit_is_listed_with_its_default():
    listed = rows(section("configuration.md", "`[limits]`"))
    assert {quoted(key)[0]: float(default) for key, default, _ in listed} == asdict(Limits())


def test_every_server_setting_is_listed():
    listed = rows(section("configuration.md", "`[server]`"))
    assert {key for row in listed for key in quoted(row[0])} == set(ServerTable.model_fields)


def test_the_example_config_loads(tmp_path):
    text = (ROOT / "docs/configuration.md").read_text().split("```toml\n")[1].split("```")[0]
    (tmp_path / "turnwire.toml").write_text(text)
    settings = load_settings(tmp_path / "turnwire.toml")
    assert (settings.continuation, settings.limits.lease_seconds) == (False, 30)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
