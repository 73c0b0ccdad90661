"""The git branch and worktree of a child whose agent has `workspace = "branch"`.

The repository is their only record: a branch's section of the git config names its session and the
commit that it began at. So they outlive any restart or rollback, and go with `git branch -d`.
"""

import asyncio
import fcntl
import itertools
import os
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from turnwire import Session
from turnwire.bridges.git import GitFailed, git, git_or_none

WORKTREES = Path(".turnwire", "worktrees")
_PLAIN_DIFF = ("diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames")


@dataclass(frozen=True, slots=True)
class ChangedFile:
    path: str
    # Lines. None for a binary file.
    added: int | None
    removed: int | None
    committed: bool


@dataclass(frozen=True, slots=True)
class Changes:
    branch: str
    # The branch that its worktree is on now, if that is another. "HEAD" means none.
    checked_out: str | None
    worktree: str | None
    base: str
    commits: int
    merged: bool
    files: list[ChangedFile]
    diff: str


@dataclass(frozen=True, slots=True)
class Branch:
    name: str
    owner: str
    base: str
    # The repository's own folder, usually `.git`.
    common: Path

    @property
    def home(self) -> Path:
        """The main worktree. A bare repository or a submodule has only its own folder to offer."""
        return self.common.parent if self.common.name == ".git" else self.common

    @property
    def worktree(self) -> Path:
        return self.home / WORKTREES / self.name.removeprefix("turnwire/")

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"

    def own_env(self) -> dict[str, str] | None:
        """Leads git to its worktree, whatever the agent has done to the `.git` file there."""
        for link in self.common.glob("worktrees/*/gitdir"):
            with suppress(OSError):
                target = link.parent / os.fsdecode(link.read_bytes()).removesuffix("\n")
                if target.parent.resolve() == self.worktree.resolve() and self.worktree.is_dir():
                    return {"GIT_DIR": str(link.parent), "GIT_WORK_TREE": str(self.worktree)}
        return None


def owner_of(session: Session) -> str:
    """A later session of the same name is another owner."""
    return f"{session.name} {session.created_at.isoformat()}"


async def branches_in(folder: Path) -> list[Branch]:
    # A parent's own worktree may be gone, but it was inside the repository.
    folder = next(each for each in (folder, *folder.absolute().parents) if each.is_dir())
    common = await _common_folder(folder)
    pattern = r"^branch\.turnwire/.*\.turnwire$"
    listing = await git_or_none(folder, "config", "--local", "--get-regexp", pattern) or ""
    rows = [line.split(" ", 2) for line in listing.splitlines()]
    return [
        Branch(row[0].removeprefix("branch.").removesuffix(".turnwire"), row[2], row[1], common)
        for row in rows
        if len(row) == 3 and row[1].isalnum()
    ]


async def find_branch(session: Session, parent_folder: Path) -> Branch | None:
    owner = owner_of(session)
    return next((each for each in await branches_in(parent_folder) if each.owner == owner), None)


async def open_branch(session: Session, parent_folder: Path) -> Branch:
    """Make whatever is missing of its branch and worktree. Each step is safe to repeat."""
    branch = await find_branch(session, parent_folder)
    if branch and branch.own_env():
        return branch
    async with locked(branch.common if branch else await _common_folder(parent_folder)):
        branch = branch or await _reserve(session, parent_folder)
        home = branch.home
        (home / WORKTREES).mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError), (home / WORKTREES / ".gitignore").open("x") as ignore:
            ignore.write("*\n")
        if await git_or_none(home, "rev-parse", "--verify", branch.ref) is None:
            await git(home, "branch", "--no-track", branch.name, branch.base)
        # With --force it takes the place of a worktree whose folder was deleted, and of no files.
        await git(home, "worktree", "add", "--force", str(branch.worktree), branch.name)
    return branch


async def changes_of(branch: Branch, parent_folder: Path, *, with_diff: bool = False) -> Changes:
    """All that differs from where it began: commits, edits, and files that git does not ignore."""
    home, env = branch.home, branch.own_env()
    folder = branch.worktree if env else home
    head = await git(folder, "rev-parse", "--verify", "HEAD" if env else branch.ref, env=env)
    on = await git(folder, "rev-parse", "--symbolic-full-name", "HEAD", env=env) if env else None
    parent = parent_folder if parent_folder.is_dir() else home
    shared = await git_or_none(parent, "merge-base", "HEAD", head)
    base = branch.base
    # What it has since taken from its parent, or given to it, is no longer its change.
    if shared and shared != head:
        moved_on = await git_or_none(home, "merge-base", "--is-ancestor", base, shared)
        base = base if moved_on is None else shared
    with tempfile.TemporaryDirectory(prefix="turnwire-") as scratch:
        span, uncommitted = [base, head], ""
        if env:
            # Git compares only the files in its index, so the new ones join a copy of that.
            env["GIT_INDEX_FILE"] = f"{scratch}/index"
            with suppress(FileNotFoundError):
                shutil.copy2(Path(env["GIT_DIR"], "index"), env["GIT_INDEX_FILE"])
            await git_or_none(folder, "add", "--all", "--intent-to-add", "--ignore-errors", env=env)
            uncommitted = await git(folder, *_PLAIN_DIFF, "--name-only", "-z", head, "--", env=env)
            span = [base]
        counts = await git(folder, *_PLAIN_DIFF, "--numstat", "-z", *span, "--", env=env)
        prefixes = ("--src-prefix=a/", "--dst-prefix=b/", "--binary")
        diff = await git(folder, *_PLAIN_DIFF, *prefixes, *span, "--", env=env) if with_diff else ""
    commits = int(await git(home, "rev-list", "--count", f"{base}..{head}"))
    return Changes(
        branch.name,
        on.removeprefix("refs/heads/") if on and on != branch.ref else None,
        str(branch.worktree) if env else None,
        base,
        commits,
        merged=bool(commits) and shared == head,
        files=_files(counts, set(filter(None, uncommitted.split("\0")))),
        diff=diff and diff + "\n",
    )


@asynccontextmanager
async def locked(common: Path) -> AsyncIterator[None]:
    """Git fails, and does not wait, when two processes change its config or worktrees at once."""
    with (common / "turnwire.lock").open("a") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                await asyncio.sleep(0.05)
        yield


async def _reserve(session: Session, parent_folder: Path) -> Branch:
    base = await git_or_none(parent_folder, "rev-parse", "--verify", "HEAD^{commit}")
    if base is None:
        raise GitFailed("the repository has no commit to begin from: make one")
    common = await _common_folder(parent_folder)
    refs = await git(parent_folder, "for-each-ref", "--format=%(refname)", "refs/heads/turnwire")
    if "refs/heads/turnwire" in refs.split():
        raise GitFailed("a branch named `turnwire` is in the way of turnwire/NAME: rename it")
    taken = {ref.lower() for ref in refs.split()}
    taken |= {each.ref.lower() for each in await branches_in(parent_folder)}
    # Git forbids some of the dots that a session's name may have.
    stem = session.name.removeprefix("default/").replace("/", "-").replace(".", "-")
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    candidates = (Branch(f"turnwire/{name}", owner_of(session), base, common) for name in names)
    branch = next(b for b in candidates if b.ref.lower() not in taken and not b.worktree.exists())
    key = f"branch.{branch.name}.turnwire"
    await git(parent_folder, "config", "--local", key, f"{base} {branch.owner}")
    return branch


async def _common_folder(folder: Path) -> Path:
    return (folder / await git(folder, "rev-parse", "--git-common-dir")).resolve()


def _files(counts: str, uncommitted: set[str]) -> list[ChangedFile]:
    rows = [row.split("\t", 2) for row in counts.split("\0") if row]
    # An edit that undoes a commit leaves no difference from the base, and is still uncommitted.
    rows += [["0", "0", path] for path in sorted(uncommitted - {row[2] for row in rows})]
    return [
        ChangedFile(path, _number(added), _number(removed), path not in uncommitted)
        for added, removed, path in rows
    ]


def _number(count: str) -> int | None:
    return None if count == "-" else int(count)
