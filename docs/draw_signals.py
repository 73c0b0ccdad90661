"""Redraws the diagram in architecture.md from the options of the signals' protos."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from turnwire_actors import word
from turnwire_api import internal
from turnwire_api import v1 as pb

PAGE = Path(__file__).with_name("architecture.md")
_DIAGRAM = re.compile(r"(?<=```mermaid\n%% signals\n).*?(?=```)", re.DOTALL)


def diagram() -> str:
    arrows: dict[tuple[str, str], list[str]] = defaultdict(list)
    files = internal.Post.DESCRIPTOR.file, internal.CancelTree.DESCRIPTOR.file
    for name, message in (one for file in files for one in file.message_types_by_name.items()):
        options: Any = message.GetOptions()
        signal = options.Extensions[internal.signal]
        if signal.kind > pb.KIND_INFORMATIONAL:
            name += f" ({word(pb.Kind, signal.kind)})"
        senders = [_actor(sender) for sender in getattr(signal, "from")]
        for sender in senders + ["Timers"] * signal.timer:
            arrows[sender, _actor(signal.to)].append(name)
    lines = ["flowchart LR", "    Timers([timers])"]
    for (sender, to), names in sorted(arrows.items()):
        arrow = "-.->" if sender == "Timers" else "-->"
        lines.append(f'    {sender} {arrow}|"{"<br>".join(sorted(names))}"| {to}')
    return "\n".join(lines) + "\n"


def redrawn(page: str) -> str:
    text, count = _DIAGRAM.subn(diagram(), page)
    if count != 1:
        raise ValueError("the page needs one mermaid block that begins with `%% signals`")
    return text


def _actor(actor: int) -> str:
    return word(internal.Actor, actor).title().replace("_", "")


if __name__ == "__main__":
    PAGE.write_text(redrawn(PAGE.read_text()))
