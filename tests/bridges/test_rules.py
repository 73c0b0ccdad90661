import random
import subprocess

import pytest

from tests.bridges.crew import crew, tool, verdict
from tests.bridges.waiting import question
from turnwire import Client, TurnwireError
from turnwire.bridges.agent import Question
from turnwire.bridges.config import AgentConfig
from turnwire.bridges.rules import Rule
from turnwire.bridges.shell_words import read_words
from turnwire.bridges.standing import Standing

UNREADABLE = [
    "git status; rm x",
    "git status && rm x",
    "git status || rm x",
    "git status & rm x",
    "git status | sh",
    "git status\nrm x",
    "git status\rrm x",
    "git status > x",
    "git status 2>&1",
    "git status < x",
    "git status $(rm x)",
    "git status `rm x`",
    'git status "$(rm x)"',
    'git status "`rm x`"',
    "git status <(rm x)",
    "git status $X",
    "git $'push'",
    "git {push,x}",
    "git pu\\\nsh",
    "(git push)",
    "git status # 'a\nrm x #'",
    "git status 'open",
    "bash -c 'git status; rm x'",
    "env /bin/sh -lc 'rm x'",
    "eval 'rm x'",
    "git\u00a0status",
    "git status " + "x" * 10_000,
    "",
]


@pytest.mark.parametrize("command", UNREADABLE, ids=lambda command: ascii(command[:30]))
def test_only_one_plain_command_has_words(command):
    assert read_words(command) is None


def test_the_words_are_those_that_bash_passes_on(tmp_path):
    draw, commands = random.Random(1), {}
    for _ in range(20_000):
        text = "".join(draw.choices("ab '\"\\ =#$;*~!\t\né-", k=draw.randint(1, 9)))
        words = read_words(f"show {text}")
        if words and not any(word.expands for word in words):
            commands[f"show {text}"] = "".join(f"<{word.text}>" for word in words[1:])
    script = 'show() { for w; do printf "<%s>" "$w"; done; printf "\\0"; }\n' + "\n".join(commands)
    shown = subprocess.run(["bash"], input=script, cwd=tmp_path, capture_output=True, text=True)
    assert len(commands) > 1000
    assert dict(zip(commands, shown.stdout.split("\0"), strict=False)) == commands


@pytest.mark.parametrize(
    ("rule", "command", "allowed"),
    [
        ("git status", "git  'status' ", True),
        ("git status", "git status -s", False),
        ("git status", "git statusx", False),
        ("git status", "'git status'", False),
        ("git status", "./git status", False),
        ("git status", "PATH=. git status", False),
        ("pytest *", "pytest", True),
        ("pytest *", "pytest -k 'a; b' tests/*.py", True),
        ("pytest *", "pytest-evil x", False),
        ("make test-*", "make test-all", True),
        ("make test-*", "make test-all deploy", False),
        ("cat * notes", "cat * notes", True),
        ("cat * notes", "cat a* notes", False),
        ("echo '*'", "echo *", False),
        ("echo '*'", "echo x", False),
    ],
)
def test_an_allow_rule_matches_whole_words(rule, command, allowed):
    assert Rule.parse(rule).allows(read_words(command)) is allowed


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("git push", "denied"),
        ("g'i't pu\\sh origin main", "denied"),
        ("/usr/bin/git push", "denied"),
        ("GIT_TRACE=1 git push", "denied"),
        ("git -C . push", "asked"),
        ("sudo -u me git push", "asked"),
        ("! git push", "asked"),
        ("GIT push", "asked"),
        ("git pus?", "asked"),
        ("watch 'git push'", "asked"),
        ("git pushd", "unaffected"),
        ("git commit -m 'push it'", "unaffected"),
    ],
)
def test_a_deny_rule_sees_through_disguises_or_asks(command, expected):
    rule, words = Rule.parse("git push *"), read_words(command)
    found = "denied" if rule.denies(words) else "asked" if rule.may_deny(words) else "unaffected"
    assert found == expected


async def test_rules_decide_without_a_confirmation_and_are_in_the_transcript(
    turnwire_server, tmp_path
):
    rules = {"allow": ["git *"], "deny": ["git push *"]}
    async with crew(turnwire_server, tmp_path, coder=rules) as client:
        assert await verdict(client, "coder", "git status") == "allowed"
        assert await verdict(client, "coder", "git push origin") == "refused"
        assert await client.confirmations(settled=True) == []
        story = repr(await client.transcript("coder"))
        assert "allow: git *" in story
        assert "deny: git push *" in story
        for command in ["git status; ls", "git -C . push", "ls"]:
            assert await verdict(client, "coder", command) == "asked"


@pytest.mark.parametrize(("deny", "chained"), [([], "allowed"), (["git push *"], "asked")])
async def test_any_deny_rule_makes_execute_ask_about_what_it_cannot_read(
    turnwire_server, tmp_path, deny, chained
):
    table = {"permissions": ["execute"], "deny": deny}
    async with crew(turnwire_server, tmp_path, coder=table) as client:
        assert await verdict(client, "coder", "ls") == "allowed"
        assert await verdict(client, "coder", "ls && ls") == chained
        assert await verdict(client, "coder", "git push") == ("refused" if deny else "allowed")


async def test_a_childs_allow_rules_stay_within_every_ceiling_above_it(turnwire_server, tmp_path):
    tables = {"lead": {"ceiling": ["execute"]}, "coder": {"allow": ["ls"], "sessions": []}}
    async with crew(turnwire_server, tmp_path, **tables) as client:
        await client.create_session("mid", parent="lead", ceiling=["execute"])
        await client.create_session("child", agent="coder", parent="mid")
        assert await verdict(client, "child", "ls") == "allowed"
        await client.update_session("lead", ceiling=["edit"])
        assert await verdict(client, "child", "ls") == "asked"


async def test_a_child_may_have_what_its_lead_only_passes_on(turnwire_server, tmp_path):
    tables = {
        "lead": {"ceiling": ["execute"]},
        "coder": {"permissions": ["execute"], "ceiling": [], "sessions": []},
    }
    async with crew(turnwire_server, tmp_path, **tables) as client:
        await client.ask("lead", tool("delegate", agent="coder", text="hello", name="child"))
        assert await verdict(client, "child", "ls") == "allowed"
        assert await verdict(client, "lead", "ls") == "asked"
        await client.ask("child", tool("delegate", agent="coder", text="hello", name="grandchild"))
        assert await verdict(client, "grandchild", "ls") == "asked"


async def approve_always(client, session, command):
    request = await client.request(session, f"? {command}")
    await client.answer(await question(client), approve=True, option="always")
    await client.wait(request)


async def test_always_covers_those_words_in_that_session_across_restarts(turnwire_server, tmp_path):
    table = {"ceiling": ["execute"], "sessions": ["coder", "other"]}
    async with crew(turnwire_server, tmp_path, coder=table) as client:
        await approve_always(client, "coder", "make test")
        assert await verdict(client, "coder", "make  'test'") == "allowed"
        assert "always: make" in repr(await client.transcript("coder"))
        await client.create_session("child", agent="coder", parent="coder")
        await approve_always(client, "child", "make lint")
    async with crew(turnwire_server, tmp_path, coder=table) as client:
        assert await verdict(client, "coder", "make test") == "allowed"
        for session, command in [
            ("coder", "make test deploy"),
            ("coder", "make lint"),
            ("child", "make test"),
            ("other", "make test"),
        ]:
            assert await verdict(client, session, command) == "asked"
    async with crew(turnwire_server, tmp_path, coder={**table, "deny": ["make *"]}) as client:
        assert await verdict(client, "coder", "make test") == "refused"
    async with crew(turnwire_server, tmp_path, coder=table) as client:
        await client.rollback("coder")
        assert await verdict(client, "coder", "make test") == "asked"


async def test_always_needs_an_approver_and_an_approval(turnwire_server, tmp_path):
    async with crew(turnwire_server, tmp_path, coder={}) as client:
        request = await client.request("coder", "? ls")
        asked = await question(client)
        token = await client.create_token("bot", roles=["read", "send", "work", "operate"])
        async with Client(token=token.secret) as bot:
            with pytest.raises(TurnwireError, match="PERMISSION_DENIED"):
                await bot.answer(asked, approve=True, option="always")
        await client.answer(asked, approve=False, option="always")
        await client.wait(request)
        assert await verdict(client, "coder", "ls") == "asked"


async def test_allow_and_always_hold_only_in_their_folders(turnwire_server, tmp_path):
    config = AgentConfig(preset="pi", worktree=tmp_path, allow=["ls"])
    worker, decided = turnwire_server.worker("own"), {}

    def call(command, cwd):
        return Question("Run?", command, "execute", command=command, cwd=cwd)

    @worker.on_turn
    async def ask_the_rules(turn):
        standing = Standing(config, client, {})
        offered = standing.offer_always(call("make", "src"))
        await turn.confirm("Run?", action=offered.action, options=offered.options)
        for command, cwd in [("ls", "src"), ("ls", ".."), ("make", "src"), ("make", "")]:
            decided[command, cwd] = bool(await standing.decide(turn, call(command, cwd)))

    async with worker, turnwire_server.client() as client:
        request = await client.request("own", "go", create="own")
        asked = await question(client)
        assert asked.action == f"make\n# in {tmp_path}/src"
        await client.answer(asked, approve=True, option="always")
        await client.wait(request)
    assert [key for key, allowed in decided.items() if allowed] == [("ls", "src"), ("make", "src")]
    assert len(decided) == 4
