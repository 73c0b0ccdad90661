import re
import socket
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.access.bearer import mail, operator_of, outcome, start_turn
from tests.monitoring.scraping import Scrape, eventually, metered
from tests.monitoring.traffic import REQUEST, drive
from turnwire_actors.kernel.words import word
from turnwire_actors.session_actors import SessionActors
from turnwire_actors.views import gauges
from turnwire_api import v1 as pb
from turnwire_services.errors import StoreError


def ages(operator, ids):
    """As the API has them: the oldest in each state."""
    messages = [operator.call("GetMessage", message_id=id).message for id in reversed(ids)]
    return {word(pb.DeliveryState, m.state): m.age.ToNanoseconds() / 1e9 for m in messages}


def assert_work_lane_matches_the_api(server, operator, ids):
    before, scrape, after = ages(operator, ids), Scrape(server), ages(operator, ids)
    states = (operator.call("GetMessage", message_id=id).message.state for id in ids)
    depths = Counter(f"work {word(pb.DeliveryState, state)}" for state in states)
    assert {k: v for k, v in scrape["queue_depth"].items() if k.startswith("work")} == depths
    for state in before:
        assert before[state] <= scrape["queue_oldest_age_seconds"][f"work {state}"] <= after[state]
    return depths


def test_the_manual_lists_every_metric_with_its_labels_and_each_starts_at_zero(server):
    page = (Path(__file__).parents[2] / "docs/monitoring.md").read_text()
    table = page.split("\n## Metrics\n")[1].split("\n### In a cluster")[0]
    rows = re.findall(r"^\| `(turnwire_\w+)` \|([^|]*)\|", table, re.MULTILINE)
    families = [f for f in Scrape(server).families if f.name.startswith("turnwire_")]
    assert {name: set(re.findall(r"`(\w+)`", labels)) for name, labels in rows} == {
        f.name + "_total" * (f.type == "counter"): f.samples[0].labels.keys() - {"le"}
        for f in families
    }
    busy = {f.name for f in families if any(sample.value for sample in f.samples)}
    assert busy == {"turnwire_build_info", "turnwire_store_up"}


def test_traffic_is_counted_and_adds_no_series_but_by_agent(server, operator):
    def series(scrape):
        samples = (sample for family in scrape.families for sample in family.samples)
        return [(s.name, s.labels) for s in samples if "agent" not in s.labels]

    idle = Scrape(server)
    drive(operator)
    scrape = Scrape(server)
    assert series(scrape) == series(idle)
    assert scrape["turns_total"] == {"completed": 1, "failed": 1, "lost": 3}
    assert scrape["restarts_total"] == {"": 2}
    assert scrape["turns_active"] == {"running": 1}
    assert scrape["confirmations_open"] == scrape["sessions_stopped"] == {"": 1}
    assert scrape["wakes_avoided_total"] == {"": 1}
    assert scrape["holds"] == {"session": 1}
    assert scrape["refusals_total"] == {"SESSION_NOT_FOUND": 1}
    assert scrape["grpc_calls_total"]["EndTurn"] == 5
    assert scrape["queue_depth"] == {"work queued": 1, "work held": 1, "ambient parked": 1}
    assert scrape["queue_oldest_age_seconds"].keys() == scrape["queue_depth"].keys()
    queued_age = scrape["queue_oldest_age_seconds"]["work queued"]
    assert scrape["queue_oldest_due_age_seconds"] == {"work": queued_age}
    assert scrape["queue_wait_seconds_count"]["work"] == 4
    assert scrape["commit_seconds_count"] == scrape["commit_writes_count"] != {}
    assert scrape["message_transitions_total"]["reply_required dead"] == 1
    assert scrape["messages"] == {
        "informational parked": 1,
        "reply_required queued": 1,
        "reply_required held": 1,
        "reply_required delivered": 1,
        "confirmation queued": 1,
        "terminal delivered": 1,
    }


def test_a_request_enters_each_state_once_and_leaves_nothing_behind(server, operator):
    operator.call("CreateSession", name="box")
    id = operator.call("Send", **mail("box", kind=REQUEST)).message.id
    received = operator.stream("Receive", sessions=["box"], receiver_id="r")
    next(response for response in received if response.messages)
    operator.call("Acknowledge", receiver_id="r", message_ids=[id])
    operator.call("Reply", receiver_id="r", message_id=id)
    scrape = Scrape(server)
    assert scrape["message_transitions_total"] == {
        "reply_required queued": 1,
        "reply_required delivered": 1,
        "reply_required consumed": 1,
        "terminal consumed": 1,
    }
    assert scrape["messages"] == scrape["queue_depth"] == scrape["queue_oldest_age_seconds"] == {}


def test_workers_and_waiting_turns_are_counted(server, operator):
    attached = operator.stream("Attach", agent="idle", worker_id="w")
    next(attached)
    assert Scrape(server)["workers"] == {"": 1}
    turn = operator.holding(start_turn(operator, operator, "default/bot").turn_token)
    id = turn.call("RequestConfirmation", prompt="Ship?").confirmation.id
    call = turn.channel.unary_unary("/turnwire.v1.MailService/Wait")
    waiting = call.future(pb.WaitRequest(message_ids=[id]).SerializeToString(), 60, turn.metadata)
    scrape = eventually(lambda: (one := Scrape(server))["turns_active"] == {"waiting": 1} and one)
    assert scrape["confirmation_oldest_age_seconds"][""] > 0
    assert scrape["queue_oldest_age_seconds"] == {}
    waiting.cancel()


@pytest.mark.parametrize("scope", [{"session": "bot"}, {"project": "default"}, {"all": True}])
def test_held_mail_is_told_from_the_human_request_that_passes_the_hold(server, operator, scope):
    operator.call("CreateSession", name="bot", agent="absent")
    service = operator.mint("service")
    ids = [one.call("Send", **mail("bot", kind=REQUEST)).message.id for one in (operator, service)]
    assert assert_work_lane_matches_the_api(server, operator, ids) == {"work queued": 2}
    operator.call("PlaceHold", scope=scope)
    assert assert_work_lane_matches_the_api(server, operator, ids) == {"work held": 2}
    assert Scrape(server)["holds"] == dict.fromkeys(scope, 1)
    ids.append(operator.call("Send", **mail("bot", kind=REQUEST)).message.id)
    depths = assert_work_lane_matches_the_api(server, operator, ids)
    assert depths == {"work held": 2, "work queued": 1}
    assert Scrape(server)["messages"] == {"reply_required held": 2, "reply_required queued": 1}
    operator.call("Release", scope=scope)
    assert assert_work_lane_matches_the_api(server, operator, ids) == {"work queued": 3}
    assert Scrape(server)["holds"] == {}


def test_gauges_cover_sessions_out_of_memory_and_outlast_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(gauges, "_PAGE", 7)
    small = {"resident_sessions": 2, "resident_messages": 4}
    names = [f"p{n % 2}/bot{n}" for n in range(20)]
    with metered(tmp_path, **small) as server, operator_of(server) as operator:
        ids = []
        for name in names:
            operator.call("CreateSession", name=name, agent="absent")
            ids.append(operator.call("Send", **mail(name, kind=REQUEST)).message.id)
            operator.call("BatchSend", to=[name] * 15, texts=["news"] * 15)
        operator.call("Send", **mail(names[0], deliver_at={"seconds": int(time.time()) + 3600}))
        operator.call("PlaceHold", scope={"project": "p1"})
        assert (
            len(server.node.router.engine.projects["p0"].apply(lambda context: context.loaded)) < 10
        )
        assert_work_lane_matches_the_api(server, operator, ids)
        before = Scrape(server)
    with metered(tmp_path, **small) as server, operator_of(server) as operator:
        after = Scrape(server)
        assert_work_lane_matches_the_api(server, operator, ids)
    depths = {"work queued": 10, "work held": 10, "ambient parked": 300, "ambient scheduled": 1}
    assert before["queue_depth"] == after["queue_depth"] == depths
    assert (before["messages"], before["holds"]) == (after["messages"], after["holds"])
    parked = [scrape["queue_oldest_age_seconds"]["ambient parked"] for scrape in (before, after)]
    assert parked[0] < parked[1]


def test_mail_for_a_link_that_is_down_shows_without_its_name(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        link = {"address": f"127.0.0.1:{closed.getsockname()[1]}", "token": "t"}
        with metered(tmp_path, links={"harbour": link}) as server, operator_of(server) as operator:
            operator.call("CreateSession", name="box")
            operator.call("Send", **mail("default/far@harbour", sender="box"))
            scrape = Scrape(server)
    assert scrape["outbox_depth"] == {"link": 1}
    assert list(scrape["outbox_oldest_age_seconds"]) == ["link"]
    assert "harbour" not in scrape.text


def test_a_broken_store_is_reported_and_gives_no_false_zeroes(server, operator, monkeypatch):
    def fail(*arguments):
        raise StoreError("the disk is gone")

    operator.call("CreateSession", name="box")
    store = server.node.router.engine.store
    with monkeypatch.context() as broken:
        broken.setattr(store, "commit", fail)
        broken.setattr(store, "reader", fail)
        assert outcome(operator.call, "Send", **mail("box")) == "STORAGE_FAILED"
        scrape = Scrape(server)
    assert scrape["store_up"] == {}
    assert scrape["commit_failures_total"]
    assert "turnwire_queue_depth" not in scrape.text
    operator.call("Send", **mail("box"))
    assert Scrape(server)["store_up"] == {"": 1}


def test_a_tree_cancel_holds_the_mail_of_descendants_and_no_other(server, operator):
    for name, parent in (("lead", ""), ("child", "lead"), ("other", "")):
        operator.call("CreateSession", name=name, agent="absent", parent=parent)
    operator.call("Cancel", session="lead", tree=True)
    service = operator.mint("service")
    ids = [service.call("Send", **mail(to, kind=REQUEST)).message.id for to in ("child", "other")]
    depths = assert_work_lane_matches_the_api(server, operator, ids)
    assert depths == {"work held": 1, "work queued": 1}


def test_a_scrape_under_a_project_hold_loads_only_the_sessions_that_escape_it(
    tmp_path, monkeypatch
):
    with metered(tmp_path, resident_sessions=2) as server, operator_of(server) as operator:
        ids = []
        for name in ("box", "freed", *(f"bot{n}" for n in range(10))):
            operator.call("CreateSession", name=name, agent="absent" * (name != "box"))
            ids.append(operator.call("Send", **mail(name, kind=REQUEST)).message.id)
        operator.call("PlaceHold", scope={"project": "default"})
        operator.call("Release", scope={"session": "freed"})
        depths = assert_work_lane_matches_the_api(server, operator, ids)
        assert depths == {"work held": 10, "work queued": 2}
        loaded, load = [], SessionActors.load
        monkeypatch.setattr(
            SessionActors, "load", lambda *where: loaded.append(where[1]) or load(*where)
        )
        assert Scrape(server)["queue_depth"] == depths
        assert sorted(loaded) == ["default/box", "default/freed"]
