import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.languages.programs import GO, ROOT, TYPESCRIPT, run


@pytest.fixture(scope="package", autouse=True)
def environment():
    """The project's own programs, and none of the developer's Turnwire settings."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("TURNWIRE_")]:
            patch.delenv(name)
        for folder in (ROOT / ".tools/bin", Path(sys.executable).parent):
            patch.setenv("PATH", str(folder), prepend=os.pathsep)
        for name in ("audit", "fund", "update_notifier"):
            patch.setenv(f"npm_config_{name}", "false")
        yield


@pytest.fixture(scope="package")
def typescript(environment):
    assert (TYPESCRIPT / "dist").is_dir(), "the TypeScript SDK is not built: run make programs"
    return TYPESCRIPT


@pytest.fixture(scope="package")
def go(environment, tmp_path_factory):
    """Runs `go` on the module, against Debian's libraries, so that it needs no module proxy."""
    gopath = tmp_path_factory.mktemp("gopath")
    module = gopath / "src/turnwire"
    shutil.copytree(GO, module)
    variables = {"GO111MODULE": "off", "GOPATH": f"{gopath}:/usr/share/gocode", "CGO_ENABLED": "0"}
    return lambda *arguments: run("go", *arguments, cwd=module, **variables)


@pytest.fixture(scope="package")
def go_signoff(go, tmp_path_factory):
    program = tmp_path_factory.mktemp("go") / "signoff"
    go("build", "-o", program, "./examples/signoff")
    return program
