import json

import pytest

from tests.languages.programs import TYPESCRIPT, examples, run, running
from turnwire import __version__

pytestmark = [pytest.mark.programs, pytest.mark.timeout(300)]

SUITES = sorted(path.name for path in TYPESCRIPT.glob("test/*.test.ts"))


def test_it_passes_strict_tsc_and_prettier():
    run("node_modules/.bin/tsc", cwd=TYPESCRIPT)
    run("node_modules/.bin/prettier", "--check", ".", cwd=TYPESCRIPT)


@pytest.mark.parametrize("suite", SUITES)
def test_its_own_suite_passes(typescript, suite):
    run("node", "--test", "--test-timeout=240000", f"test/{suite}", cwd=typescript)


def test_the_packed_package_runs_the_manual_outside_the_checkout(tmp_path, turnwire_server):
    run("npm", "pack", "--ignore-scripts", "--pack-destination", tmp_path, cwd=TYPESCRIPT)
    tools = json.loads((TYPESCRIPT / "package.json").read_text())["devDependencies"]
    (tmp_path / "package.json").write_text('{"type": "module"}')
    pinned = [f"{name}@{tools[name]}" for name in ("typescript", "@types/node")]
    run(
        "npm", "install", "--prefer-offline", f"./turnwire-{__version__}.tgz", *pinned, cwd=tmp_path
    )

    worker, client, refunds = examples("languages.md", "ts")
    stubs = 'import { TurnService } from "turnwire/v1"; console.log(TurnService.typeName);'
    sources = {"worker.ts": worker, "client.ts": client, "refunds.ts": refunds, "stubs.ts": stubs}
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    flags = ["--strict", "--module", "nodenext", "--target", "es2022", "--types", "node"]
    run(tmp_path / "node_modules/.bin/tsc", *flags, *sources, cwd=tmp_path)

    assert run("node", "stubs.js", cwd=tmp_path) == "turnwire.v1.TurnService\n"
    with running("node", "worker.js", cwd=tmp_path):
        assert run("node", "client.js", cwd=tmp_path) == "deployed v2\n"
    assert json.loads(run("node", "refunds.js", cwd=tmp_path)) == {"receipt": "A7 refunded by card"}
