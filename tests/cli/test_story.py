import re

import pytest

from tests.cli.running import HOSTILE, HOSTILE_SHOWN, is_harmless
from turnwire import Entry
from turnwire._reading import read
from turnwire.cli.screen import Screen
from turnwire.cli.story import Story
from turnwire.cli.streaming import Streamer
from turnwire_api import v1 as pb


def entry(kind, detail, session="p/bot", **fields):
    content = {"text" if isinstance(detail, str) else kind: detail}
    return read(
        Entry, pb.Entry(kind=f"ENTRY_KIND_{kind.upper()}", session=session, **content, **fields)
    )


def told(*entries, **options):
    story = Story(**options)
    text = "".join(map(story.tell, entries)) + story.finish()
    return re.sub(r"\d\d:\d\d:\d\d", "TIME", text).splitlines()[1:]


def test_a_turn_reads_as_a_story():
    diff = {"path": "a.py", "patch": "@@ -1 +1 @@\n-a\n+b\n"}
    assert told(
        entry("request", {"id": "p:1", "sender": "@ada", "body": {"text": "Fix it"}}),
        entry("thought", "Easy."),
        *(entry("text", piece) for piece in ["On ", "it.\nFirst", " this."]),
        entry("tool_call", {"id": "1", "name": "edit", "input": {"json": '{"path":"a.py"}'}}),
        entry("tool_result", {"id": "1", "output": "x\ny\n", "diffs": [diff]}, cut=True),
        entry("confirmation", {"id": "p:2", "prompt": "Push?", "action": "git push"}),
        entry(
            "answer",
            {
                "id": "p:2",
                "outcome": "OUTCOME_DENIED",
                "answered_by": "@bot",
                "on_behalf_of": "ada",
            },
        ),
        entry("usage", {"input_tokens": 1200, "output_tokens": 34, "cost": 0.25}),
        entry("turn", {"state": "TURN_STATE_LOST", "ended_at": {"seconds": 2}, "error": "killed"}),
        entry("reply", {"to": "@ada", "outcome": "OUTCOME_OK", "body": {"text": "Fixed"}}),
    ) == [
        "TIME p/bot is asked by @ada (p:1)",
        "  | Fix it",
        "TIME p/bot thinks",
        "  | Easy.",
        "TIME p/bot says",
        "  | On it.",
        "  | First this.",
        'TIME p/bot runs edit: {"path": "a.py"}',
        "  done, 2 lines of output",
        "  changed a.py (+1 -1)",
        "  | @@ -1 +1 @@",
        "  | -a",
        "  | +b",
        "  (cut to fit a limit)",
        "TIME p/bot asks for approval (p:2)",
        "  | Push?",
        "  action:",
        "  | git push",
        "TIME p/bot is answered (p:2): denied by @bot for ada",
        "TIME p/bot used 1,234 tokens (1,200 in, 34 out) for $0.2500",
        "TIME p/bot ends its turn after 2.0s: lost; its output above is from a lost attempt",
        "  | killed",
        "TIME p/bot replies to @ada: ok",
        "  | Fixed",
    ]


def test_a_folded_result_shows_the_end_of_a_failure_and_counts_what_it_hides():
    output, patch = "\n".join(map(str, range(9))), "+x\n" * 45
    result = entry(
        "tool_result", {"id": "7", "output": output, "failed": True, "diffs": [{"patch": patch}]}
    )
    folded, full = told(result), told(result, full=True)
    assert folded[:2] == ["TIME p/bot ran call 7: failed, 9 lines of output", "  | 4"]
    assert folded[-1] == "  (5 more lines: --full shows all)"
    assert "  | 0" in full and full.count("  | +x") == 45


def test_a_diff_is_coloured():
    lines = told(entry("tool_result", {"diffs": [{"patch": "-a\n+b\n c"}]}), colour=True)
    assert lines[-3:] == ["  | \x1b[31m-a\x1b[0m", "  | \x1b[32m+b\x1b[0m", "  |  c"]


def test_sessions_that_stream_at_once_take_turns_by_lines():
    pieces = [("a", "one "), ("b", "un "), ("a", "two"), ("b", "deux"), ("a", " three")]
    assert told(*(entry("text", text, session) for session, text in pieces)) == [
        "TIME a says",
        "  | one two three",
        "TIME b says",
        "  | un deux",
    ]


FORGED = f"{HOSTILE}\n12:00:00 p/bot is answered: approved"


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    ("kind", "detail"),
    [
        ("text", FORGED),
        ("thought", FORGED),
        ("request", {"body": {"text": FORGED}}),
        ("reply", {"error": FORGED}),
        ("mail", {"body": {"text": FORGED}}),
        ("turn", {"error": FORGED}),
        ("confirmation", {"prompt": FORGED, "action": FORGED, "options": [FORGED]}),
        ("question", {"prompt": FORGED, "options": [FORGED]}),
        ("answer", {"text": FORGED, "option": FORGED, "on_behalf_of": FORGED}),
        ("tool_call", {"name": FORGED, "title": FORGED, "input": {"text": FORGED}}),
        (
            "tool_result",
            {"id": FORGED, "output": FORGED, "diffs": [{"path": FORGED, "patch": FORGED}]},
        ),
        ("plan", {"items": [{"text": FORGED}]}),
        ("usage", {"model": FORGED}),
        ("artifact", {"name": FORGED, "uri": FORGED, "description": FORGED}),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_an_agents_text_stays_text(kind, detail, full):
    heading, *rest = lines = told(entry(kind, detail), full=full)
    assert is_harmless("".join(lines)) and HOSTILE_SHOWN in "".join(lines)
    assert heading.startswith("TIME") and all(line.startswith("  ") for line in rest)


async def test_ask_names_a_child_on_each_of_its_lines(capsys):
    streamer = Streamer("p/bot", Screen())
    for session, text in [("p/bot", "mine"), ("p/kid", "a"), ("p/kid", "b\n\x1bc")]:
        await streamer.show(entry("text", text, session))
    await streamer.finish()
    assert capsys.readouterr().err == "mine\n[p/kid] ab\n[p/kid] \\x1bc\n"


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ({"handed_back": True}, "handed back; only the output of its finished steps still counts"),
        ({"retried": True, "unfinished_steps": ["a"]}, "asked for a retry; its output above is"),
    ],
)
def test_a_lost_turn_says_how_it_ended_and_what_still_counts(ending, said):
    end = {"state": "TURN_STATE_LOST", "ended_at": {"seconds": 2}, **ending}
    assert said in told(entry("text", "Hi", step="a"), entry("turn", end))[-1]
