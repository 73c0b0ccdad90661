import os

import pytest

from tests.console.browser import CONSOLE
from tests.languages.programs import ROOT, run

pytestmark = pytest.mark.programs


def npm(*arguments):
    return run("npm", *arguments, cwd=CONSOLE, PATH=f"{ROOT}/.tools/bin:{os.environ['PATH']}")


def test_the_committed_bundle_is_current(tmp_path):
    """If this fails, run `make console`."""
    npm("run", "build", "--", tmp_path)
    run("diff", "--recursive", "--brief", tmp_path, ROOT / "clients/python/turnwire/gateway/static")


def test_it_passes_strict_tsc_oxlint_and_prettier():
    npm("run", "lint")


def test_its_unit_tests_pass():
    npm("test")
