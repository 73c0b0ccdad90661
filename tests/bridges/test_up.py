import asyncio
import json

import pytest
import trustme

from tests.bridges.team import SCRIPTED_AGENT
from tests.bridges.waiting import exit_of, output_of
from turnwire.bridges.bridge import bridge, prepare_sessions
from turnwire.bridges.config import AgentConfig
from turnwire.bridges.doctor import check
from turnwire.testing import LocalServer

pytestmark = pytest.mark.programs

CODER = f"[agents.coder]\ncommand = {json.dumps(SCRIPTED_AGENT)}\n"


async def test_nothing_outlives_a_killed_host_and_the_work_is_continued(team):
    client = await team.up(CODER)
    request, output = await output_of(client, "coder", "detach")
    processes = team.descendants()
    assert set(map(int, output.split())) < set(processes)
    team.process.kill()
    for pid in processes:
        await exit_of(pid)
    await team.down()

    client = await team.up()
    assert "Your last turn was interrupted" in (await client.wait(request.id)).text


async def test_agents_run_on_an_existing_server_without_the_right_to_approve(team, turnwire_server):
    team.configure(CODER)
    async with turnwire_server.client() as client:
        token = await client.create_token("agents", roles=["read", "send", "work"])
        await team.join(turnwire_server.address, token.secret)
        assert (await client.ask("coder", "hello")).text == "hello"


async def test_a_server_that_cannot_start_is_explained(team):
    (team.folder / "turnwire.toml").write_text(f'[server]\nlisten = "nowhere"\n{CODER}')
    output = await team.command("up", status=1)
    assert "the server did not start" in output
    assert "nowhere" in output
    assert "Traceback" not in output


async def test_doctor_checks_each_agent_and_names_the_fix(team):
    team.configure(
        f'{CODER}\n[agents.gemini]\npreset = "gemini"\nenv.PATH = "."\n'
        '[agents.chatty]\ncommand = "echo Welcome!"'
    )
    report = json.loads(await team.command("doctor", "--json", status=1))
    coder, gemini, chatty = report["agents"]
    assert coder == {"agent": "coder", "ok": True, "model": "small", "error": None}
    assert "has not taken up the mail tools" in report["warnings"]["coder"][1]
    assert "npm install -g @google/gemini-cli" in gemini["error"]
    assert "Run `echo 'Welcome!'` yourself" in chatty["error"]
    assert "session/prompt" not in (team.folder / "received.jsonl").read_text()


async def test_a_program_may_be_named_from_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "python").symlink_to(SCRIPTED_AGENT[0])
    config = AgentConfig(command=["~/python", *SCRIPTED_AGENT[1:]], worktree=tmp_path)
    assert (await check("coder", config)).error is None


async def test_doctor_names_what_a_strange_pi_left_out(tmp_path):
    bare = json.dumps({"type": "response", "id": "0", "success": True})
    command = ["sh", "-c", f"read command; echo '{bare}'; read command"]
    checkup = await check("pi", AgentConfig(command=command, protocol="pi", worktree=tmp_path))
    assert "pi answered get_commands without `commands`" in checkup.error


async def test_an_agents_stderr_cannot_pass_for_a_line_of_the_log(team):
    team.configure("""[agents.a]\ncommand = ['sh', '-c', 'echo "all is well" >&2']""")
    client = await team.up(stderr=asyncio.subprocess.PIPE)
    await client.request("a", "hello")
    forged = await anext(line async for line in team.process.stderr if b"all is well" in line)
    assert forged == b"    all is well\n"


async def test_an_agent_finds_the_tls_files_from_its_own_worktree(tmp_path, monkeypatch):
    authority, worktree = trustme.CA(), tmp_path / "src"
    worktree.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TURNWIRE_TLS_CA", "ca.pem")
    authority.cert_pem.write_to_path("ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path("server.pem")
    config = AgentConfig(command=SCRIPTED_AGENT, worktree=worktree)
    async with (
        LocalServer(tls_cert="server.pem", tls_key="server.pem") as server,
        server.client() as client,
        bridge("coder", config, client, server.address, server.token) as worker,
        worker,
    ):
        await prepare_sessions(client, "coder", config)
        env = json.loads((await client.ask("coder", "environment")).text)
    assert worktree / env["TURNWIRE_TLS_CA"] == tmp_path / "ca.pem"


async def test_a_session_of_another_worktree_is_not_taken_over(turnwire_server, tmp_path):
    here = AgentConfig(preset="pi", worktree=tmp_path)
    async with turnwire_server.client() as client:
        await prepare_sessions(client, "pi", here)
        edited = here.model_copy(update={"model": "other", "permissions": ("edit",)})
        assert await prepare_sessions(client, "pi", edited) == ["default/pi"]
        with pytest.raises(ValueError, match="default/pi exists already"):
            await prepare_sessions(client, "pi", AgentConfig(preset="pi", worktree=tmp_path / "b"))
