"""Follows the guide's commands in an empty folder, on ports of its own."""

import os
import re

import pytest

from tests.benchmarks.program import free_ports
from tests.examples.chat import EXAMPLE, PYTHON, QUIET, ROOT, SOURCES
from tests.examples.guides import commands_of, follow

GUIDE = (ROOT / "docs/guides/chat.md").read_text()


def test_the_code_that_the_guide_quotes_is_the_examples():
    [quoted] = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
    assert quoted in (EXAMPLE / "durable.py").read_text()


@pytest.mark.programs
def test_the_guide_ends_with_one_approval_one_refund_and_a_resumed_stream(tmp_path):
    listen, port = free_ports(2)
    address, script = f"127.0.0.1:{listen}", commands_of(GUIDE)
    script = script.replace("8000", str(port))
    script = script.replace("turnwire serve", f"turnwire serve --listen {address} --metrics ''")
    env = QUIET | {
        "TURNWIRE": str(ROOT),
        "TURNWIRE_ADDRESS": address,
        "HOME": str(tmp_path),
        "PATH": f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(map(str, SOURCES)),
    }
    follow(script, folder := tmp_path / "chat", env)

    events, rest = (folder / "events.txt").read_text(), (folder / "rest.txt").read_text()
    assert events.count("event: approval") == events.count('"Let "') == 1
    assert events.endswith(rest) and "Refunded 25.00 of order 7." in rest and '"Let "' not in rest
    [refund] = (folder / "refunds.log").read_text().splitlines()
    assert refund.endswith(" 7 25.00")
