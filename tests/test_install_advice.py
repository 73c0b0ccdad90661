"""Turnwire is in no package index, so to install it by name would fetch a stranger's package."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BY_NAME = re.compile(
    r"""(?<![\w/.-]) turnwire \[ [a-z, ]+ \]
    | \b (?: (?:pip3?|pipx|uv\ tool|conda|npm) \ (?:install|i) | (?:uv|poetry|pdm|yarn|pnpm) \ add
             | uvx | npx | pipx\ run )
      (?: \ + -[\w-]+ )* \ + ["']? turnwire (?! [\w/.-]* (?:/|\.tgz|\.whl) )""",
    re.VERBOSE,
)


@pytest.mark.parametrize(
    ("advice", "is_by_name"),
    [
        ("pip install 'turnwire[postgres]'", True),
        ("it needs turnwire[agents,otel]", True),
        ("python -m pip install -U turnwire.", True),
        ("uv add turnwire", True),
        ("npm install turnwire", True),
        ('pip install ".[postgres]"', False),
        ("npm install turnwire-0.1.0.tgz", False),
    ],
)
def test_advice_by_name_is_told_from_advice_by_path(advice, is_by_name):
    assert bool(BY_NAME.search(advice)) == is_by_name


def test_nothing_advises_installing_turnwire_by_name():
    listing = subprocess.check_output(["git", "ls-files", "-z", ":!tests"], cwd=ROOT, text=True)
    files = [ROOT / name for name in listing.split("\0") if (ROOT / name).is_file()]
    assert ROOT / "docs/cluster.md" in files
    assert [path for path in files if BY_NAME.search(path.read_text(errors="replace"))] == []
