from turnwire_actors.project import HANDLERS
from turnwire_api import internal


def test_importing_the_actors_gives_every_signal_its_handler():
    signals = set(internal.Post.DESCRIPTOR.file.message_types_by_name)
    assert {signal.__name__ for signal in HANDLERS} == signals
