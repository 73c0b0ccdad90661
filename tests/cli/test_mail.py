import json

from tests.cli.running import eventually
from turnwire import Client


def texts(listing):
    return [message["text"] for message in listing["messages"]]


def test_the_inbox_only_peeks_unless_told_to_consume(cli, project):
    receipt = cli.json("tell", "bot", "first")
    cli("tell", "bot", "-", "--from", "box", stdin="zweite Straße\n".encode())
    assert (receipt["kind"], receipt["state"]) == ("informational", "parked")
    assert texts(cli.json("inbox", "bot")) == ["first", "zweite Straße\n"]
    assert texts(cli.json("inbox", "bot", "--consume", "--limit", 1)) == ["first"]
    [left] = cli.json("inbox", "bot")["messages"]
    assert (left["sender"], left["origin"]) == (f"{project}/box", "peer")
    assert cli.json("message", receipt["id"])["state"] == "consumed"


def test_consuming_that_is_cut_off_shows_what_it_took_and_fails(cli, monkeypatch):
    async def cut_off(client, session, limit):
        taken = await consume_inbox(client, session, limit=1)
        taken.errors.append("UNAVAILABLE: the server went away")
        return taken

    consume_inbox = Client.consume_inbox
    monkeypatch.setattr(Client, "consume_inbox", cut_off)
    cli("tell", "box", "first")
    ran = cli.run("inbox", "box", "--consume")
    assert ran.code == 1 and "| first" in ran.out and "the server went away" in ran.err


def test_finishing_a_task_supersedes_its_progress_and_refuses_requests(cli):
    progress = cli.json("tell", "bot", "half", "--task", "t", "--supersede", "progress")
    cli("finish", "bot", "done", "--task", "t")
    assert cli.json("message", progress["id"])["state"] == "superseded"
    assert "stale" in cli("tell", "bot", "late", "--task", "t")
    assert cli.refusal("ask", "bot", "echo", "--task", "t")["reason"] == "TASK_CLOSED"


def test_a_request_id_makes_a_send_repeatable(cli):
    first, again = (cli.json("tell", "box", "x", "--request-id", "r") for _ in range(2))
    assert first["id"] == again["id"]


def test_scheduled_mail_can_be_withdrawn(cli):
    sent = cli.json("tell", "box", "later", "--deliver-at", "2099-01-01T00:00Z", "--ttl", "2h")
    assert (sent["state"], sent["expires_at"]) == ("scheduled", "2099-01-01T02:00:00+00:00")
    assert cli.json("withdraw", sent["id"])["state"] == "withdrawn"


def test_receive_takes_one_message_and_answers_a_request(cli):
    request = cli.json("ask", "box", "ready?", "--no-wait")
    note = cli.json("tell", "box", "by the way")
    taken = {cli.json("receive", "box", "--reply", "yes")["id"] for _ in range(2)}
    assert taken == {request["id"], note["id"]}
    assert cli("message", request["id"], "--wait") == "yes\n"
    assert cli.run("receive", "box", "--timeout", "50ms").code == 124


def test_a_room_copies_mail_to_its_members(cli, project):
    cli("room", "add", "team", "bot", "box")
    assert "2 members" in cli("tell", "team", "hello")
    cli("room", "remove", "team", "bot")
    assert cli.json("room", "show", "team")["members"] == [f"{project}/box"]
    assert cli.refusal("room", "remove", "taem", "bot")["reason"] == "NOT_FOUND"


def test_a_dead_letter_is_listed_and_sent_again(cli):
    request = cli.json("ask", "bot", "lose it", "--no-wait")
    [dead] = eventually(lambda: cli.json("dead-letters")["messages"])
    assert dead["id"] == request["id"] and dead["id"] in cli("dead-letters", "list")
    copy = cli.json("dead-letters", "resend", dead["id"])
    assert copy["id"] != dead["id"] and cli.json("message", copy["id"])["text"] == "lose it"


def test_tail_prints_one_object_a_line_and_resumes(cli):
    snapshot = cli.json("tail", "--limit", 1)
    ids = [cli.json("tell", "box", text)["id"] for text in "ab"]
    lines = cli("tail", "--after", snapshot["sequence"], "--limit", 2, "--json").splitlines()
    assert snapshot["kind"] == "snapshot"
    assert [json.loads(line)["message"]["id"] for line in lines] == ids
