"""Requests and replies through AutoGen's gRPC runtime, whose pins need their own environment."""

from tests.benchmarks.program import HOST, TOOLS, free_ports, output_of, ready, serving
from tests.benchmarks.traffic import TIMEOUT_SECONDS

PYTHON = TOOLS / "autogen/bin/python"
ROLE = [PYTHON, "-m", f"{__package__}.autogen_roles"]


def describe():
    script = "from importlib.metadata import version; print(version('autogen-ext'))"
    return {"version": output_of(PYTHON, "-c", script), "sync": "**none**: it stores nothing"}


def replies_per_second(folder, sessions, count):
    [port] = free_ports(1)
    address = f"{HOST}:{port}"
    with serving([*ROLE, "host", address], folder, port), ready([*ROLE, "agents", address]):
        return float(output_of(*ROLE, "caller", address, sessions, count, timeout=TIMEOUT_SECONDS))
