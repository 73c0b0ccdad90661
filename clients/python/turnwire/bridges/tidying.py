"""Removes the worktrees and branches of archived children, where that can lose nothing."""

import logging
from pathlib import Path

from turnwire import Client, SessionStatus, TurnwireError
from turnwire.bridges.branches import Branch, branches_in, locked, owner_of
from turnwire.bridges.git import GitFailed, git, git_or_none

_log = logging.getLogger(__name__)


async def tidy(client: Client, folder: Path) -> None:
    try:
        branches = await branches_in(folder)
    except GitFailed:
        return  # A child that needs the repository reports this.
    for branch in branches:
        try:
            if await _is_archived(client, branch) and await _is_spent(branch):
                async with locked(branch.common):
                    # Without --force, git checks both things again.
                    await git(branch.home, "worktree", "remove", str(branch.worktree))
                    await git(branch.home, "branch", "--delete", branch.name)
                _log.info("removed %s, which was merged, and its worktree", branch.name)
        except (GitFailed, OSError) as error:
            _log.warning("%s is kept: %s", branch.name, error)


async def _is_archived(client: Client, branch: Branch) -> bool:
    """A session that this server does not know may be another server's."""
    try:
        session = await client.session(branch.owner.partition(" ")[0])
    except TurnwireError:
        return False
    return session.status is SessionStatus.ARCHIVED and owner_of(session) == branch.owner


async def _is_spent(branch: Branch) -> bool:
    if not (env := branch.own_env()):
        return False
    on = await git(branch.worktree, "rev-parse", "--symbolic-full-name", "HEAD", env=env)
    merged = await git_or_none(branch.home, "merge-base", "--is-ancestor", branch.ref, "HEAD")
    status = ("status", "--porcelain", "--ignored", "--untracked-files=all")
    return (
        on == branch.ref and merged is not None and not await git(branch.worktree, *status, env=env)
    )
