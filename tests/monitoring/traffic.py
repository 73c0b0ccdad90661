"""A little of everything that the metrics, the dashboard and the log tell of."""

import contextlib

from tests.access.bearer import mail, outcome, start_turn
from turnwire_api import v1 as pb

REQUEST = pb.KIND_REPLY_REQUIRED


def drive(operator, text="hello"):
    """Every text that a caller writes is `text`. Returns every token that was issued."""
    call, worker = operator.call, operator.mint("night-shift", ["work"])
    done, failed, asking = (
        start_turn(operator, worker, f"shop/{name}", text) for name in ("done", "failed", "asking")
    )
    body = pb.Body(text=text)
    call("EndTurn", turn_token=done.turn_token, state=pb.TURN_STATE_COMPLETED, body=body)
    call("EndTurn", turn_token=failed.turn_token, state=pb.TURN_STATE_FAILED, error=text)
    answered, _ = (
        call("RequestConfirmation", turn_token=asking.turn_token, prompt=text, action=text)
        for _ in range(2)
    )
    call("Say", turn_token=asking.turn_token, text=text)
    call("Answer", confirmation_id=answered.confirmation.id, approve=True, text=text)
    call("Send", **mail("shop/done", text))
    tokens = [operator.token, worker.token, done.turn_token, asking.session_token]
    tokens += _make_a_dead_letter(operator, worker, text)

    call("ReportError", session="shop/failed", error=text, unowned_activity=True)
    call("CreateSession", name="shop/paused", agent="absent")
    call("PlaceHold", scope={"session": "shop/paused"}, reason=text)
    call("Send", **mail("shop/paused", text, REQUEST, sender="shop/done"))
    call("CreateSession", name="shop/stuck", agent="absent")
    call("Send", **mail("shop/stuck", text, REQUEST))
    assert outcome(call, "Send", **mail("shop/nobody", text)) == "SESSION_NOT_FOUND"
    return tokens


def _make_a_dead_letter(operator, worker, text):
    operator.call("CreateSession", name="shop/crashing", agent="crashing")
    request = operator.call("Send", **mail("shop/crashing", text, REQUEST)).message
    tokens = []
    with contextlib.closing(worker.stream("Attach", agent="crashing", worker_id="w")) as events:
        grants = (event.grant for event in events if event.HasField("grant"))
        for _ in range(3):
            tokens.append(next(grants).turn_token)
            operator.call("EndTurn", turn_token=tokens[-1], state=pb.TURN_STATE_LOST, error=text)
    operator.call("Wait", message_ids=[request.id])
    return tokens
