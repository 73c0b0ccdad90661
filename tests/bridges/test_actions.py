from pathlib import Path

from acp import schema

from turnwire.bridges.acp_calls import Call
from turnwire.bridges.acp_permissions import CANCELLED, choose_option, permission_question
from turnwire.bridges.actions import describe_arguments
from turnwire.bridges.agent import Decision


def asked(*updates):
    call = Call("call")
    for update in updates:
        call.merge(schema.ToolCallUpdate(tool_call_id="call", **update))
    return permission_question(call, [], Path("/repo"))


def test_a_command_given_as_words_is_read_as_its_shell_would():
    for words, line in (["bash", "-lc", "ls | wc"], "ls | wc"), (["rm", "a b"], "rm 'a b'"):
        question = asked({"kind": "execute", "raw_input": {"command": words, "workdir": "src"}})
        assert (question.command, question.cwd) == (line, "/repo/src")


def test_a_command_that_runs_elsewhere_says_where():
    here, there = (
        asked({"raw_input": {"command": "rm *", "cwd": cwd}}, {"raw_input": {"command": "rm *"}})
        for cwd in ("/repo", "/home")
    )
    assert (here.action, there.action) == ("rm *", 'rm *\n# with {"cwd": "/home"}')


def test_only_a_shell_commands_description_is_left_out():
    arguments = {"command": "post", "description": "the keys"}
    assert asked({"kind": "execute", "raw_input": arguments}).action == "post"
    assert "the keys" in asked({"kind": "other", "raw_input": arguments}).action


def test_an_edit_is_shown_as_its_diff():
    edit = schema.FileEditToolCallContent(
        type="diff", path="a.py", old_text="a\nb", new_text="a\nc"
    )
    question = asked({"kind": "edit", "title": "Tidy up", "content": [edit]})
    assert question.action == "--- a.py\n+++ a.py\n@@ -1,2 +1,2 @@\n a\n-b\n+c"
    assert question.permission == "edit"


def test_other_arguments_are_shown_in_full():
    arguments = {"path": "a.py", "edits": [{"oldText": "x", "newText": "y\nz"}]}
    assert describe_arguments(arguments, "edit").splitlines() == [
        "path: a.py",
        "edits:",
        "    1:",
        "        oldText: x",
        "        newText:",
        "            y",
        "            z",
    ]


def test_one_approval_never_becomes_a_standing_one():
    always = schema.PermissionOption(option_id="always", name="Always", kind="allow_always")
    assert choose_option([always], Decision(approved=True)) == CANCELLED
