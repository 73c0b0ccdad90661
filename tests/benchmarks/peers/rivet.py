"""A Rivet engine, a process for its actors, and a client. Both of those are in Node."""

import json
import shutil
import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

from tests.benchmarks import conversations as work
from tests.benchmarks.program import HOST, START_SECONDS, TOOLS, free_ports, running, serving

ENGINE, NODE, MODULES = TOOLS / "bin/rivet-engine", TOOLS / "bin/node", TOOLS / "rivet/node_modules"
TOKEN = "benchmark"


def describe():
    package = json.loads((MODULES / "rivetkit/package.json").read_text())
    return {
        "version": f"rivetkit {package['version']}",
        "sync": "its log is synced; events, and so the output and the reply, are not stored",
    }


def converse(run, folder):
    guard, peer, metrics = free_ports(3)
    endpoint = f"http://{HOST}:{guard}"
    centre = {"datacenter_label": 1, "is_leader": True}
    centre |= {"public_url": endpoint, "peer_url": f"http://{HOST}:{peer}"}
    config = {
        "telemetry": {"enabled": False},
        "auth": {"admin_token": TOKEN},
        "guard": {"host": HOST, "port": guard},
        "api_peer": {"host": HOST, "port": peer},
        "metrics": {"host": HOST, "port": metrics},
        "topology": {"datacenter_label": 1, "datacenters": {"default": centre}},
        "object_storage": {"primary": {"file_system": {"path": str(folder / "objects")}}},
        "storage": {
            "auto_provision_partitions": 1,
            "balancing": {"enabled": False},
            "cold_store": {"disk_cache_bytes": 0},
            "log_directory": str(folder / "log"),
            "log_shard": {"max_disk_bytes": 2 << 30},
        },
    }
    (folder / "log").mkdir()
    (folder / "engine.json").write_text(json.dumps(config))
    (folder / "work.json").write_text(json.dumps(_workload(run)))
    (folder / "node_modules").symlink_to(MODULES)
    script = shutil.copy(Path(__file__).with_name("rivet_chat.mjs"), folder)
    home = {"HOME": str(folder), "DO_NOT_TRACK": "1", "RUST_LOG": "warn"}
    env = home | {"RIVET_ENDPOINT": endpoint, "RIVET_TOKEN": TOKEN, "RIVET_NAMESPACE": "default"}
    env |= {"NODE_ENV": "production", "RIVET_LOG_LEVEL": "error", "RIVET_NODE_VERSION": "1"}
    with serving([ENGINE, "--config", folder / "engine.json"], folder, guard, env=home):
        _once_up(endpoint)
        with running([NODE, script, "serve"], env=env):
            output = subprocess.check_output([NODE, script, "converse"], env=env, timeout=600)
    work.record(run, "rivet", **json.loads(output.splitlines()[-1]))


def _workload(run):
    return {
        "conversations": run.size(work.CONVERSATIONS),
        "turns": work.TURNS_EACH,
        "askEvery": work.ASK_EVERY,
        "request": work.REQUEST,
        "state": work.new_state(),
        "pieces": work.PIECES,
        "piece": work.PIECE,
    }


def _once_up(endpoint):
    """The engine listens before it has made its first namespace."""
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.addheaders = [("authorization", f"Bearer {TOKEN}")]
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError), direct.open(f"{endpoint}/actors/names?namespace=default"):
            return
        time.sleep(0.2)
    raise RuntimeError("Rivet's engine did not start")
