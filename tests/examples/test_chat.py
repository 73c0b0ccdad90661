"""Drives the chat example through deploys and kills, and counts what was paid for and asked."""

import signal

import pytest

from tests.cli.running import PATIENCE, eventually
from tests.examples.chat import Deployment
from tests.processes import ServerProcess

pytestmark = pytest.mark.programs

COMPLAINT = "Order 7 came broken."
REPLY = "Refunded 25.00 of order 7."
WHOLE = f"Let me look. [look_up] I will ask for a refund. [refund] {REPLY}"
MODEL_CALLS = ["look_up", "refund", "reply"]
STEPS = 5


@pytest.fixture
def chat(tmp_path):
    server = ServerProcess(tmp_path / "server", lease_seconds=3, backoff_seconds=0.01)
    with server, Deployment(server, tmp_path) as chat:
        chat.app = chat.start_app()
        yield chat


def expect_one_of_everything(chat, page, *, model_calls=MODEL_CALLS, asked=1):
    assert (page.reply()["outcome"], page.reply()["text"]) == ("ok", REPLY)
    assert page.shown() == WHOLE
    assert len({event["id"] for event in page.events}) == len(page.events)
    assert chat.lines("model.log") == model_calls
    [refund] = chat.lines("refunds.log")
    key, *payment = refund.split()
    assert (payment, chat.lines("payments.log")) == (["7", "25.00"], [key] * asked)
    with chat.server.sync_client() as client:
        assert len(client.confirmations(settled=True)) == len(page.named("approval")) == asked
        assert client.confirmations() == []


def wait_until_the_model_is_held(page):
    eventually(lambda: page.shown().endswith("I will ask "))


def test_a_rolling_deploy(chat):
    (hold := chat.folder / "hold").touch()
    old = chat.start_worker(DRAIN_SECONDS="5")
    page = chat.send(COMPLAINT)
    wait_until_the_model_is_held(page)

    chat.start_app()
    chat.app.terminate()
    chat.app.wait(PATIENCE)
    chat.start_worker()
    old.terminate()
    hold.unlink()
    # The old worker finishes the model call, and at its limit hands back the wait for approval.
    assert old.wait(PATIENCE) == 0
    chat.approve()
    expect_one_of_everything(chat, page)
    assert page.connections > 1
    assert chat.send("Thanks!").reply()["text"] == "Which order is this about?"
    with chat.server.sync_client() as client:
        ends = [e.turn for e in client.transcript("chats/ada") if e.turn and e.turn.ended_at]
        assert [(end.attempt, end.handed_back) for end in ends[:2]] == [(1, True), (1, False)]
        assert len(client.state("chats/ada")["exchanges"]) == 2


@pytest.mark.parametrize("step", range(1, STEPS + 1))
def test_a_worker_that_is_killed_after_a_step(chat, step):
    doomed = chat.start_worker(FAULT=f"after {step}")
    page = chat.send(COMPLAINT)
    if is_after_the_refund := step >= 4:
        chat.approve()
    assert doomed.wait(PATIENCE) == -signal.SIGKILL
    chat.start_worker()
    if not is_after_the_refund:
        chat.approve()
    expect_one_of_everything(chat, page)
    assert len({event["step"] for event in page.events} - {None}) == STEPS


def test_a_server_that_is_killed_in_a_model_call_and_around_the_approval(chat):
    (hold := chat.folder / "hold").touch()
    chat.start_worker()
    page = chat.send(COMPLAINT)
    wait_until_the_model_is_held(page)
    chat.server.kill()
    hold.unlink()
    chat.server.start()
    chat.open_approval()
    chat.server.restart()
    chat.approve()
    chat.server.restart()
    expect_one_of_everything(chat, page)


def test_a_model_call_that_is_cut_off_runs_again_and_its_text_is_retracted(chat):
    doomed = chat.start_worker(FAULT="in model")
    page = chat.send(COMPLAINT)
    assert doomed.wait(PATIENCE) == -signal.SIGKILL
    chat.start_worker()
    chat.approve()
    expect_one_of_everything(chat, page, model_calls=["look_up", "refund", "refund", "reply"])
    assert [event["steps"] for event in page.named("retract")] == [["model 2"]]


def test_a_refund_that_is_cut_off_is_asked_again_with_a_warning_and_paid_once(chat):
    doomed = chat.start_worker(FAULT="after paying")
    page = chat.send(COMPLAINT)
    assert not chat.approve()["may_have_run"]
    assert doomed.wait(PATIENCE) == -signal.SIGKILL
    chat.start_worker()
    assert chat.approve(amount="30.00")["may_have_run"]
    expect_one_of_everything(chat, page, asked=2)


def test_a_rate_limit_repeats_only_the_call_that_met_it(chat):
    chat.start_worker(FAULT="rate limit")
    page = chat.send(COMPLAINT)
    chat.approve()
    expect_one_of_everything(chat, page, model_calls=["look_up", "refund", "refund", "reply"])


def test_what_is_denied_or_too_much_is_not_paid_and_bad_calls_are_refused(chat):
    chat.start_worker()
    page = chat.send(COMPLAINT)
    path = f"/approvals/{chat.open_approval()['id']}"
    chat.call(path, {"approve": True, "amount": "-1"}, 422)
    chat.call(path, {"approve": False})
    chat.call(path, {"approve": True}, 409)
    assert page.reply()["text"] == "The refund was not approved."
    page = chat.send(COMPLAINT)
    chat.approve(amount="40.01")
    assert page.reply()["text"].startswith("Nothing was refunded")
    assert chat.lines("refunds.log") == []

    post = ("/chats/bob/messages", {"text": "Hi"}, 202, {"idempotency-key": "1"})
    sent = chat.call(*post)
    assert chat.call(*post) == sent
    chat.call(sent["events"].replace("/bob/", "/ada/"), status=404)
