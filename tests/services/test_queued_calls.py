"""The engine's queue is bounded for each lane."""

from tests.restart.history import BODY, Run
from turnwire_actors.kernel.refusal import Refusal
from turnwire_api import v1 as pb
from turnwire_services.engine.call import Answers
from turnwire_services.rpc.routes import ROUTES


async def test_a_full_lane_refuses_by_name_and_blocks_no_other_lane(tmp_path):
    run = await Run(tmp_path / "turnwire.db", queued_calls=3).start()
    answers = Answers()

    def submit(name, **fields):
        request = getattr(pb, f"{name}Request")(**fields)
        try:
            run.node.router.submit(ROUTES[name], run.operator, request, answers)
        except Refusal as refusal:
            return refusal.reason, refusal.metadata
        return None

    def send(kind):
        return submit("Send", to="box", kind=kind, body=BODY)

    try:
        await run.call("CreateSession", name="box")
        # Nothing is awaited, so the engine takes none of these meanwhile.
        flood = [send(pb.KIND_INFORMATIONAL) for _ in range(4)]
        others = [send(pb.KIND_REPLY_REQUIRED), submit("Cancel", session="box")]
        results = [await answers.queue.get() for _ in range(5)]
        afterwards = send(pb.KIND_INFORMATIONAL)
        await run.settle()
        session = (await run.call("GetSession", name="box")).session
    finally:
        await run.stop()
    full = (pb.REASON_LIMIT_EXCEEDED, {"limit": "queued_calls", "value": "3"})
    assert (flood, others, afterwards) == ([None, None, None, full], [None, None], None)
    assert not any(isinstance(result, Refusal) for result in results)
    assert session.queued == 5
