import sys
import unicodedata

from tests.cli.running import HOSTILE, HOSTILE_SHOWN, eventually, is_harmless
from turnwire.cli.text import prose, quoted, visible

EVERY_CHARACTER = "".join(map(chr, range(sys.maxunicode + 1)))


def test_no_control_or_format_character_survives():
    categories = {unicodedata.category(each) for each in set(visible(EVERY_CHARACTER))}
    assert not categories & {"Cc", "Cf", "Cs", "Zl", "Zp"}


def test_ordinary_writing_is_left_alone():
    writing = "naïve 日本語\n\tAuf\u200clage 👩\u200d💻"
    assert prose(writing) == writing


def test_a_quoted_line_cannot_pass_for_our_own():
    assert quoted("ls\n  approved\r") == ["  | ls", "  |   approved\\r"]


def test_hostile_text_stays_text_in_every_view(cli):
    letter = cli.json("tell", "box", HOSTILE)
    cli("session", "create", "odd", "--worktree", f"/{HOSTILE}")
    cli("hold", "on", "--session", "odd", "--reason", HOSTILE)
    cli("ask", "bot", f"confirm {HOSTILE}", "--no-wait")
    [asked] = eventually(lambda: cli.json("pending", "bot")["confirmations"])
    for command in [
        ["inbox", "box"],
        ["message", letter["id"]],
        ["session", "list"],
        ["session", "show", "odd"],
        ["hold", "status", "--session", "odd"],
        ["pending", "bot"],
        ["top"],
        ["deny", asked["id"]],
        ["ask", "bot", f"echo {HOSTILE}"],
    ]:
        shown = cli(*command)
        assert HOSTILE_SHOWN in shown and is_harmless(shown), command
    assert cli.json("message", letter["id"])["text"] == HOSTILE
    assert cli("message", letter["id"], "--json").isascii()


def test_hostile_text_stays_text_in_output_and_errors(cli):
    for verb in ("say", "fail"):
        shown = cli.run("ask", "bot", f"{verb} {HOSTILE}").err
        assert HOSTILE_SHOWN in shown and is_harmless(shown)
    for command in (["tell", HOSTILE, "x"], [HOSTILE], ["tell", f"--{HOSTILE}"]):
        assert is_harmless(cli.run(*command).err)
    events = cli("tail", "--after", 0, "--limit", 8)
    assert HOSTILE_SHOWN in events and is_harmless(events)
