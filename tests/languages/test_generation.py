import pytest

from tests.languages.programs import ROOT, run

pytestmark = pytest.mark.programs


def test_the_committed_stubs_are_current(tmp_path):
    run(ROOT / "clients/generate.sh", tmp_path)
    for folder in ("clients/typescript/src/gen", "clients/go/turnwirev1"):
        run("diff", "--recursive", "--brief", tmp_path / folder, ROOT / folder)


def test_the_template_generates_another_language_from_the_public_protos_alone(tmp_path):
    run("buf", "generate", "--template", "buf.gen.other.yaml", "--output", tmp_path)
    assert (tmp_path / "turnwire/v1/TurnServiceGrpc.java").exists()
    assert {path.parent for path in tmp_path.rglob("*.java")} == {tmp_path / "turnwire/v1"}
