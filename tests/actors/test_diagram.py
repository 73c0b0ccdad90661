"""The architecture guide's diagram shows the signals as they are."""

from docs.draw_signals import PAGE, diagram, redrawn
from turnwire_actors.project import HANDLERS


def test_the_diagram_is_current():
    page = PAGE.read_text()
    assert page == redrawn(page), "run: python docs/draw_signals.py"


def test_the_diagram_names_every_signal():
    labels = "<br>".join(diagram().split('"')[1::2])
    shown = {label.split()[0] for label in labels.split("<br>")}
    assert shown == {signal.__name__ for signal in HANDLERS}
