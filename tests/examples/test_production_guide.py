"""Follows the guide's commands in an empty folder, on ports of its own."""

import os
import sys
from pathlib import Path

import pytest

from tests.benchmarks.program import ROOT, free_ports
from tests.examples.guides import commands_of, follow


@pytest.mark.programs
def test_the_guide_ends_with_both_deployments_made(tmp_path):
    script = commands_of((ROOT / "docs/guides/production.md").read_text())
    for shown, port in zip((":7411", ":7412"), free_ports(2), strict=True):
        script = script.replace(shown, f":{port}")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = follow(script, tmp_path / "shop", {"HOME": str(tmp_path), "PATH": path})
    lines = printed.splitlines()
    assert {"ci cannot approve", "deployed v1", "deployed v2"} <= set(lines)
    assert 'turnwire_turns_total{outcome="completed"} 1.0' in lines
    assert "A restart would start no turn." in printed
    assert "the database is a restored copy" in (tmp_path / "shop/server.log").read_text()
