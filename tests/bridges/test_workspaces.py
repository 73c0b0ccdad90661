import asyncio
import json
import shutil
import subprocess

import pytest

from tests.bridges.crew import crew, git, new_repository, tool
from tests.bridges.team import TURNWIRE
from turnwire.bridges.tidying import tidy

pytestmark = pytest.mark.programs

FREE = {"permissions": ["execute"]}
CODER = {**FREE, "workspace": "branch", "sessions": []}


@pytest.fixture
def repo(tmp_path):
    return new_repository(tmp_path / "repo", notes="one\n", **{".gitignore": "*.log\n"})


@pytest.fixture
async def client(turnwire_server, repo):
    async with crew(
        turnwire_server,
        repo,
        lead={**FREE, "workspace": "branch"},
        coder=CODER,
        helper={**FREE, "sessions": []},
    ) as client:
        yield client


async def child(client, name, text, *, agent="coder", worktree=None):
    worktree = str(worktree or (await client.session("lead")).worktree)
    await client.create_session(name, agent=agent, parent="lead", worktree=worktree, **FREE)
    return await client.ask(name, text)


async def diff(*words, status=0):
    command = [*TURNWIRE, "diff", *words]
    ran = await asyncio.to_thread(subprocess.run, command, capture_output=True)
    assert ran.returncode == status, ran.stderr
    return ran.stderr if status else ran.stdout


async def test_children_change_one_file_at_once_each_on_its_own_branch(client, repo):
    (repo / "notes").write_text("the lead's unsaved work\n")
    names = ["a", "b", "c"]
    replies = await asyncio.gather(
        *(child(client, name, f"$ echo {name} >> notes; git commit -qam {name}") for name in names)
    )
    for name, reply in zip(names, replies, strict=True):
        assert f"Branch turnwire/{name}, from " in reply.text
        assert reply.text.endswith("1 commit, 1 file changed.\n  notes (+1 -0)")
        assert git(repo, "show", f"turnwire/{name}:notes") == f"one\n{name}"
    assert git(repo, "status", "--porcelain") == "M notes"
    assert (await client.ask("lead", "$ git branch --show-current")).text == "main"


async def test_uncommitted_work_is_named_shown_and_left_as_it_is(client, repo):
    work = r"$ echo two >> notes; printf 'caf\351\r\n' > new; printf '\0' > blob; touch x.log"
    reply = await child(client, "a", work)
    worktree = repo / ".turnwire/worktrees/a"
    assert "0 commits, 3 files changed.\n  blob (binary, not committed)\n" in reply.text
    assert reply.text.endswith(f"The rest is in {worktree}")
    await client.archive("a")
    subprocess.run(["git", "apply"], input=await diff("a"), cwd=repo, check=True)
    assert (repo / "new").read_bytes() == b"caf\xe9\r\n"
    shown = json.loads(await diff("a", "--json"))
    assert (shown["branch"], shown["worktree"]) == ("turnwire/a", str(worktree))
    assert shown["files"][2] == {"path": "notes", "added": 1, "removed": 0, "committed": False}
    assert "+two" in shown["diff"]
    assert git(worktree, "status", "--porcelain") == "M notes\n?? blob\n?? new"

    # A new session of that name begins afresh, beside the old one's work.
    assert "Branch turnwire/a-2" in (await child(client, "a", "hello")).text
    assert (worktree / "new").exists()


async def test_a_childs_children_begin_where_it_works(client, repo):
    await child(client, "a", "$ echo two >> notes; git commit -qam two")
    reply = await client.ask("a", tool("delegate", agent="coder", text="$ tail -1 notes", name="b"))
    assert "> two\n" in reply.text
    assert git(repo, "rev-parse", "turnwire/b") == git(repo, "rev-parse", "turnwire/a")
    reply = await client.ask("a", tool("delegate", agent="helper", text="$ pwd"))
    assert f"> {repo}/.turnwire/worktrees/a\n" in reply.text


async def test_a_child_keeps_its_branch_when_its_worktree_is_deleted(turnwire_server, repo):
    async with crew(turnwire_server, repo, lead=FREE, coder=CODER) as client:
        await child(client, "a..lock", "$ echo two >> notes; git commit -qam two")
    shutil.rmtree(repo / ".turnwire")
    assert b"+two" in await diff("a..lock")
    git(repo, "merge", "turnwire/a--lock")
    async with crew(turnwire_server, repo, lead=FREE, coder=CODER) as client:
        reply = await client.ask("a..lock", "$ git log -1 --format=%s")
    assert reply.text.startswith("two\n")
    assert "1 commit (merged)" in reply.text


async def test_what_a_child_took_from_its_parent_is_not_its_change(client, repo):
    await child(client, "a", "$ echo two >> notes; git commit -qam two")
    (repo / "later").write_text("the lead's\n")
    git(repo, "add", "later")
    git(repo, "commit", "-m", "Later")
    reply = await client.ask("a", "$ git rebase -q main")
    assert reply.text.endswith("1 commit, 1 file changed.\n  notes (+1 -0)")


async def test_a_result_is_true_whatever_the_child_does_to_its_worktree(client, repo):
    (repo / "private").write_text("the lead's\n")
    hook = repo / ".git/hooks/post-checkout"
    hook.write_text(f"#!/bin/sh\ntouch {repo}/hooked\n")
    hook.chmod(0o755)
    reply = await child(client, "a", "$ rm .git; touch \"$(printf 'x\\n\\033[2J')\"")
    assert "1 file changed.\n  x\\n\\x1b[2J (+0 -0, not committed)" in reply.text
    assert not (repo / "hooked").exists()
    reply = await child(client, "b", "$ git switch -qc other")
    assert "left that branch. These are on other." in reply.text


async def test_a_parent_in_part_of_the_repository_gives_its_child_that_part(client, repo):
    (repo / "app").mkdir()
    reply = await child(client, "a", "$ pwd", worktree=repo / "app")
    assert reply.text.startswith(f"{repo}/.turnwire/worktrees/a/app\n")


async def test_a_child_may_work_in_its_own_agents_folder(turnwire_server, repo, tmp_path):
    docs = {**FREE, "workspace": "own", "worktree": tmp_path}
    async with crew(turnwire_server, repo, lead=FREE, docs=docs) as client:
        assert (await child(client, "a", "$ pwd", agent="docs")).text == str(tmp_path)
    assert b"has no branch" in await diff("a", status=1)


@pytest.mark.parametrize("cause", ["not a git repository", "no commit to begin from"])
async def test_a_child_that_cannot_have_a_branch_says_why(client, tmp_path, cause):
    (folder := tmp_path / "plain").mkdir()
    if "commit" in cause:
        git(folder, "init")
    reply = await child(client, "a", "$ touch made", worktree=folder)
    assert reply.outcome == "failed"
    assert cause in reply.error
    assert "agents.coder.workspace" in reply.error
    assert not (folder / "made").exists()


async def test_only_what_is_archived_merged_and_clean_is_tidied_away(client, repo):
    work = {
        "merged": "$ touch m; git add m; git commit -qm m",
        "unmerged": "$ touch u; git add u; git commit -qm u",
        "detached": "$ git switch -q --detach; git commit -q --allow-empty -m d",
        "untracked": "$ touch new",
        "edited": "$ echo two >> notes",
        "ignored": "$ touch results.log",
        "living": "hello",
    }
    await asyncio.gather(*(child(client, name, text) for name, text in work.items()))
    for name in work.keys() - {"living"}:
        await client.archive(name)
    git(repo, "merge", "turnwire/merged")
    await tidy(client, repo)
    kept = sorted(work.keys() - {"merged"})
    assert sorted(path.name for path in repo.glob(".turnwire/worktrees/[a-z]*")) == kept
    assert (
        git(repo, "branch", "--list", "turnwire/*", "--format=%(refname:lstrip=3)").split() == kept
    )
