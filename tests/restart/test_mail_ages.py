"""Mail's age includes the time for which a link was down."""

from tests.restart.network import linked
from tests.restart.puppet import PATIENCE


def test_mail_that_waited_for_a_link_has_its_true_age(tmp_path):
    with linked(tmp_path, "ab") as (a, b):
        with b.sync_client() as far:
            far.create_session("box")
        b.stop()
        with a.sync_client() as near:
            near.create_session("clock")
            sent = near.request("default/box@b", "late")
            near.wait(near.request("clock", "tick", deadline=1), timeout=PATIENCE)
            b.start()
            with b.sync_client() as far:
                received = next(iter(far.receive("box")))
                assert received.age >= 1
                assert far.message(received.id).age >= 1
                received.reply("done")
            assert near.wait(sent, timeout=PATIENCE).text == "done"
