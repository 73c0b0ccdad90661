"""The actors' tables agree with what each signal declares."""

from importlib import import_module

import pytest

from tests.simulation.boundaries import declared, folder_of, unknown_fields
from turnwire_actors.mail.owners import OWNERS
from turnwire_actors.project import HANDLERS
from turnwire_api import internal
from turnwire_api import v1 as pb

FILES = (internal.Post.DESCRIPTOR.file, internal.CancelTree.DESCRIPTOR.file)
NAMES = {name for file in FILES for name in file.message_types_by_name} - {"Signal"}
SIGNALS = [getattr(internal, name) for name in sorted(NAMES)]


def test_every_signal_has_a_handler_and_nothing_else_has():
    assert set(HANDLERS) == set(SIGNALS)


@pytest.mark.parametrize("actor", internal.Actor.values()[1:], ids=folder_of)
def test_an_actor_handles_exactly_the_signals_addressed_to_it_in_its_own_folder(actor):
    package = f"turnwire_actors.{folder_of(actor)}"
    table = import_module(f"{package}.actor").HANDLERS
    assert set(table) == {signal for signal in SIGNALS if declared(signal).to == actor}
    assert all(handler.__module__.startswith(f"{package}.") for handler in table.values())


def test_every_signal_has_a_kind():
    assert [signal for signal in SIGNALS if not declared(signal).kind] == []


def test_whoever_is_asked_for_a_reply_has_a_terminal_to_answer_with():
    def routes(kind):
        of_kind = [declared(signal) for signal in SIGNALS if declared(signal).kind == kind]
        return {(sender, one.to) for one in of_kind for sender in getattr(one, "from")}

    asked = routes(pb.KIND_REPLY_REQUIRED)
    assert asked
    assert {(to, sender) for sender, to in asked} <= routes(pb.KIND_TERMINAL)


def test_no_field_of_a_message_has_two_owners():
    owned = [name for names in OWNERS.values() for name in names]
    assert len(owned) == len(set(owned))
    assert not unknown_fields()
