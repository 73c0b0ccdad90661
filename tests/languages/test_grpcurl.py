import json

import pytest

from tests.languages.programs import examples, run, running

pytestmark = pytest.mark.programs


@pytest.fixture
def turnwire_settings():
    return {"lease_seconds": 600}


def objects(lines):
    """The responses of a stream, which grpcurl prints indented."""
    text = ""
    for line in lines:
        text += line
        if line == "}\n":
            yield json.loads(text)
            text = ""


def test_the_manual_goes_through_a_whole_turn_with_reflection_alone(turnwire_server, tmp_path):
    define, *commands = "".join(examples("protocol.md", "sh")).splitlines()
    create, send, attach, renew, confirm, answer, wait_for_answer, end, wait_for_reply = commands
    variables = {}

    def call(command):
        return json.loads(run("bash", "-c", f"{define}\n{command}", cwd=tmp_path, **variables))

    assert call(create)["session"]["name"] == "default/shop"
    assert call(send)["message"]["state"] == "DELIVERY_STATE_QUEUED"
    # With `exec`, ending this process ends grpcurl and not just its shell.
    script = f"{define.replace('grpcurl', 'exec grpcurl')}\n{attach}"
    with running("bash", "-c", script, cwd=tmp_path) as attached:
        events = objects(attached.stdout)
        assert next(events) == {"lease": "600s"}
        grant = next(events)["grant"]
        assert grant["message"]["body"] == {"text": "v2"}
        variables.update(
            TURN=grant["turn"]["id"], TURN_TOKEN=grant["turn_token"], REQUEST=grant["message"]["id"]
        )
        assert "stale_ids" not in call(renew)
        variables["QUESTION"] = call(confirm)["confirmation"]["id"]
        call(answer)
        assert call(wait_for_answer)["replies"][0]["outcome"] == "OUTCOME_APPROVED"
        assert call(end)["turn"]["state"] == "TURN_STATE_COMPLETED"
        assert call(renew)["stale_ids"] == [variables["TURN"]]

    [reply] = call(wait_for_reply)["replies"]
    assert (reply["outcome"], reply["body"]) == ("OUTCOME_OK", {"text": "shipped"})
