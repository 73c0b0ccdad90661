"""Over random histories, the preview names exactly the turns that a restart then starts.

RESTART_SEEDS=500 tries more histories.
"""

import logging
import os
from random import Random

import pytest

from tests.restart.history import PROJECTS, History, Run
from turnwire_api import v1 as pb

pytestmark = pytest.mark.programs

SEEDS = int(os.environ.get("RESTART_SEEDS", 15))


async def first_turns_after_a_start(database, now):
    run = await Run(database, now).start()
    try:
        await run.attach()
        await run.outlast_every_lease()
        sessions = (await run.call("ListSessions")).sessions
        parents = {session.name: session.parent for session in sessions}
        return {turn.session: turn for turn in reversed(run.started)}, parents
    finally:
        await run.stop()


def check(preview, started):
    assert preview.complete, preview.errors
    predicted = {turn.session: turn.trigger for turn in preview.turns}
    assert predicted == {name: turn.trigger for name, turn in started.items()}
    assert preview.would_start_turn_on_restart == bool(started)
    for turn in preview.turns:
        # A request that is still in an outbox has no id at its destination yet.
        if turn.message_id or turn.trigger != pb.TRIGGER_REQUEST:
            assert turn.message_id == started[turn.session].message_id


@pytest.mark.parametrize("seed", range(SEEDS))
async def test_the_preview_names_exactly_the_turns_that_a_restart_starts(seed, tmp_path, caplog):
    random = Random(seed)
    history = History(random, await Run(tmp_path / "turnwire.db").start())
    try:
        await history.play(random.randrange(10, 70))
        run = history.run

        async def preview(**scope):
            return (await run.call("PreviewRecovery", scope=pb.Scope(**scope))).recovery

        whole = await preview(all=True)
        by_project = {project: await preview(project=project) for project in PROJECTS}
        by_session = {name: await preview(session=name) for name in history.sessions[:6]}
        killed = await run.kill_into(tmp_path / "killed.db")
    finally:
        await history.run.stop()

    started, parents = await first_turns_after_a_start(run.database, run.now)
    check(whole, started)

    def line(name):
        return [name, *line(parents[name])] if name else []

    # A narrower scope has all of its own, and may add the children that it waits for elsewhere.
    scopes = [(f"{name}/", part) for name, part in by_project.items()] + list(by_session.items())
    for scope, part in scopes:
        within = {name for name in started if any(one.startswith(scope) for one in line(name))}
        own = {name for name in within if all(one[0] == scope[0] for one in line(name))}
        named = {turn.session for turn in part.turns}
        assert own <= named <= within, scope
        check(part, {name: started[name] for name in named})

    if not any("last attempt" in item.detail for item in whole.continuation.candidates):
        check(whole, (await first_turns_after_a_start(killed, run.now))[0])
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []
