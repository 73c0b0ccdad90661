import turnwire
from tests.compatibility.surface import facts, promised
from turnwire.bridges.config import AgentConfig
from turnwire.cli.serve import serve


async def test_the_public_names_and_defaults_are_those_promised(tmp_path):
    """The command line's JSON is made from the Python records, so their fields cover it."""
    present, baseline = await facts(tmp_path), promised()
    assert sorted(baseline - present) == [], "programs rely on these"
    assert sorted(present - baseline) == [], "promise them: python -m tests.compatibility.surface"


async def test_a_changed_default_breaks_the_promise(tmp_path, monkeypatch):
    monkeypatch.setitem(turnwire.Client.cancel.__kwdefaults__, "tree", True)
    monkeypatch.setattr(AgentConfig.model_fields["capacity"], "default", 5)
    flipped = tuple(True if default is False else default for default in serve.__defaults__)
    monkeypatch.setattr(serve, "__defaults__", flipped)

    assert promised() - await facts(tmp_path) >= {
        "python turnwire.Client.cancel defaults tree to False",
        "python turnwire.SyncClient.cancel defaults tree to False",
        "python turnwire.Turn.cancel defaults tree to False",
        "config agents (AgentConfig) capacity defaults to 4",
        "command turnwire serve defaults --no-auth to False",
    }
