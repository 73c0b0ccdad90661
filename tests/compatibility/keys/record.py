"""`python -m tests.compatibility.keys.record sqlite|postgresql` has the release write each case."""

import json
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.compatibility.keys import CASES
from tests.compatibility.keys.case import LIMITS, LINK, Project, link_that_is_down
from tests.compatibility.release import ReleasedServer
from tests.compatibility.stores import STORED, STORES

# The data is old from the start, so a check that would fail as it ages fails at once.
AGE_SECONDS = 2 * 365 * 86400
ROLES = ["read", "send", "work", "approve", "operate"]


def write_cases(server):
    """Kills the server, with every stream still open."""
    with server.sync_client() as operator, ExitStack() as projects:
        tokens = {
            "operator": server.token,
            "writer": operator.create_token("writer", roles=ROLES, origin="human").secret,
            "link": operator.create_token("linked", link=LINK).secret,
        }
        version = operator.server_info().version
        operator.hold(all=True, reason="recording")
        cases = {name: sort() for name, sort in CASES.items()}
        for name, case in cases.items():
            operator.create_session(f"{name}/founder")
            operator.release(project=name)
            case.write(projects.enter_context(Project(name, server.address, tokens)))
        server.kill()
    facts = {
        name: {key: value for key, value in vars(case).items() if not key.startswith("_")}
        for name, case in cases.items()
    }
    return version, {"test_tokens": tokens, "cases": facts}


def record(kind, folder):
    with STORES[kind](folder) as store, link_that_is_down() as link:
        if store.url:
            store.set_clock_back(AGE_SECONDS)
        with ReleasedServer(folder, age=AGE_SECONDS, store=store.url, config=link, **LIMITS) as old:
            version, facts = write_cases(old)
        dump = store.dump()
    with (STORED / f"keys/{kind}-{version}.sql").open("x") as file:
        file.write(dump)
    (STORED / f"keys/{kind}-{version}.json").write_text(json.dumps(facts, indent=1) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(sys.argv[1], Path(scratch))
