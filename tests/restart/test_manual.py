"""The guides' commands run, and their tables name the real fields."""

import re
import shlex
from dataclasses import fields

import pytest

from tests.restart.network import InProcess, table
from tests.test_docs import ROOT, quoted, rows, section
from turnwire import Recovery
from turnwire_services.settings import Link, load_settings


def blocks(page, language):
    return "".join(re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S))


@pytest.mark.parametrize("page", ["maintenance.md", "links.md"])
def test_the_commands_run(page, tmp_path, console):
    with InProcess(tmp_path) as server:
        server.config = table("links.lab", address=server.address, token="unused")
        cli = console(server.restart())
        cli.create("shop/old", "shop/planner")
        commands = [shlex.split(line, comments=True) for line in blocks(page, "sh").splitlines()]
        for _, *words in filter(None, commands):
            cli(*words, *["--no-wait"] * (words[0] == "ask"))


def test_the_example_link_loads(tmp_path):
    (tmp_path / "turnwire.toml").write_text(blocks("links.md", "toml"))
    assert load_settings(tmp_path / "turnwire.toml").links["lab"].secure


@pytest.mark.parametrize(
    ("page", "heading", "names"),
    [
        ("maintenance.md", "The recovery preview", {field.name for field in fields(Recovery)}),
        ("links.md", "Linking two servers", set(Link.model_fields)),
    ],
)
def test_every_field_is_listed(page, heading, names):
    listed = {name for row in rows(section(page, heading)) for name in quoted(row[0])}
    assert listed - {"--json"} == names
