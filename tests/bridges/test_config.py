import tomllib

import pytest

from tests.bridges.crew import git
from turnwire.bridges.config import load_agents, session_names
from turnwire.bridges.presets import PRESETS
from turnwire.bridges.starter import write_starter


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8"):
        (tmp_path / "turnwire.toml").write_bytes(text.encode(encoding))
        return load_agents(tmp_path / "turnwire.toml")

    return load


def test_a_preset_alone_gives_a_command_and_a_session(load, tmp_path):
    agent = load('[agents.coder]\npreset = "pi"\nargs = ["--no-skills"]')["coder"]
    assert agent.argv == ("pi", "--mode", "rpc", "--no-skills")
    assert (agent.speaks, agent.worktree) == ("pi", tmp_path)
    assert session_names("coder", agent) == ("coder",)


def test_a_command_may_be_one_line_and_a_worktree_is_beside_the_file(load, tmp_path):
    agent = load("""[agents.a]\ncommand = "run 'my agent' --acp"\nworktree = "src"\nenv.N = 1""")[
        "a"
    ]
    assert agent.argv == ("run", "my agent", "--acp")
    assert (agent.speaks, agent.worktree, agent.env) == ("acp", tmp_path / "src", {"N": "1"})


def test_a_file_saved_on_windows_is_read(load):
    agents = load('[agents.a]\r\npreset = "qwen"\r\nmodel = "größer"\r\n', "utf-8-sig")
    assert agents["a"].model == "größer"


def test_a_capitalised_preset_and_a_quoted_number_are_read(load):
    agent = load('[agents.a]\npreset = "OpenCode"\ncapacity = "2"')["a"]
    assert (agent.argv, agent.capacity) == (("opencode", "acp"), 2)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[agents.a]\npreset = "pi"\nModel = 1', "a.Model: unknown key (did you mean model"),
        ('[agent.a]\npreset = "pi"', "agent: unknown key (did you mean agents"),
        ('[agents.a]\npreset = "vim"', "agents.a.preset = 'vim': choose from opencode, pi"),
        ('[agents.a]\nmodel = "x"', "agents.a: give a `command`, or a `preset`"),
        ('[agents.a]\ncommand = "a \'b"', "agents.a.command"),
        ('[agents.a]\npreset = "pi"\nmode = "plan"', "Pi has no modes"),
        ('[agents.a]\npreset = "pi"\ncapacity = 0', "agents.a.capacity = 0"),
        ('[agents.a]\npreset = "pi"\nidle_seconds = nan', "agents.a.idle_seconds = nan"),
        ('[agents.a]\npreset = "pi"\npermissions = ["all"]', "agents.a.permissions.0 = 'all'"),
        ('[agents.a]\npreset = "pi"\nsessions = "one"', "sessions = 'one': write a list"),
        ('[agents."a b"]\npreset = "pi"', "agents.a b = 'a b': a name is"),
        ('[agents]\npreset = "pi"', "write a table for each agent"),
        ('[agents.a]\npreset = "pi"\n[agents.b]\npreset = "pi"\nsessions = ["a"]', "a is a's"),
        ("[agents.a]\npreset = pi", "not valid TOML: Invalid value (at line 2"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="nested too deep"),
        ('[agents.a]\npreset = "pi"\nworktree = "~no-such-user"', "names no home folder"),
        ('[agents.a]\npreset = "pi"\nallow = ["ls | wc"]', "allow.0 = 'ls | wc': a rule is"),
        ('[agents.a]\npreset = "pi"\ndeny = [" "]', "deny.0 = ' ': a rule is"),
        ('[agents.a]\npreset = "pi"\ndeny = ["git push:*"]', 'end it with " *"'),
        ('[agents.a]\npreset = "pi"\nallow = "ls"', "allow = 'ls': write a list"),
        ('[agents.a]\npreset = "pi"\nworkspace = "git"', "'parent', 'own' or 'branch'"),
        ('[agents.a]\npreset = "pi"\ndeny = ["rm *, git push *"]', "give each rule its own"),
        ('```toml\n[agents.a]\npreset = "pi"\n```', "remove the Markdown fence"),
        ('[agents.a]\npreset =\u00a0"pi"', "retype the no-break space"),
        ("[server]", "names no agent"),
    ],
)
def test_a_mistake_is_named(load, text, named):
    with pytest.raises(ValueError) as refusal:
        load(text)
    assert named in str(refusal.value)
    assert "turnwire.toml" in str(refusal.value)


def test_an_error_does_not_repeat_a_secret(load):
    with pytest.raises(ValueError, match=r"agents\.a\.env\.KEY") as refusal:
        load('[agents.a]\npreset = "pi"\nenv.KEY = ["hunter2"]')
    assert "hunter2" not in str(refusal.value)


def install(folder, *programs):
    for program in programs:
        (folder / program).touch(mode=0o755)


def test_init_configures_what_is_installed_and_names_a_missing_adapter(tmp_path, monkeypatch):
    install(tmp_path, "pi", "opencode", "claude")
    monkeypatch.setenv("PATH", str(tmp_path))
    report = write_starter(tmp_path / "turnwire.toml", replace=False)
    assert list(load_agents(tmp_path / "turnwire.toml")) == ["opencode", "pi"]
    assert PRESETS["claude"].install in report
    assert PRESETS["codex"].install not in report


def test_every_key_that_init_suggests_is_valid(tmp_path, monkeypatch, load):
    monkeypatch.setenv("PATH", str(tmp_path))
    write_starter(tmp_path / "first.toml", replace=False)
    lines = (tmp_path / "first.toml").read_text().splitlines()
    keys = "\n".join(line[4:31] for line in lines if line.startswith("#   "))
    agent = load(f'[agents.a]\npreset = "opencode"\n{keys}')["a"]
    assert agent.model_fields_set == {"preset", *tomllib.loads(keys)}
    assert "model" in agent.model_fields_set


def test_init_keeps_an_existing_file(tmp_path):
    (tmp_path / "turnwire.toml").write_text("mine")
    with pytest.raises(ValueError, match="--force"):
        write_starter(tmp_path / "turnwire.toml", replace=False)
    assert (tmp_path / "turnwire.toml").read_text() == "mine"


@pytest.mark.parametrize("workspace", ["parent", "branch"])
def test_init_gives_children_branches_only_in_a_git_repository(tmp_path, monkeypatch, workspace):
    install(tmp_path, "pi")
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    if workspace == "branch":
        git(tmp_path, "init")
    write_starter(tmp_path / "turnwire.toml", replace=False)
    assert load_agents(tmp_path / "turnwire.toml")["pi"].workspace == workspace
