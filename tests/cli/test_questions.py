from tests.cli.running import HOSTILE, HOSTILE_SHOWN, PATIENCE, eventually, is_harmless, terminal


def open_question(cli):
    return eventually(lambda: cli.json("pending", "bot")["questions"])[0]


def test_pending_shows_a_question_that_only_respond_can_end(cli):
    request = cli.json("ask", "bot", f"question {HOSTILE}", "--no-wait")
    id = open_question(cli)["id"]
    shown = cli("pending", "bot")
    assert HOSTILE_SHOWN in shown and is_harmless(shown) and f"turnwire respond {id} TEXT" in shown
    assert cli.json("pending", "bot")["confirmations"] == []
    assert cli.run("approve", id).code == 1
    assert cli.run("respond", id).code == 2

    assert cli.json("respond", id, "Lyon", "--for", "ada")["outcome"] == "ok"
    assert cli.refusal("respond", id, "--text", "Nice")["reason"] == "ALREADY_SETTLED"
    assert "response=ok,Lyon" in cli("message", request["id"], "--wait")
    assert cli("questions", "bot") == "no open questions\n"
    assert "for ada responded\n  | Lyon" in cli("questions", "bot", "--settled")


def test_ask_puts_a_childs_question_to_the_user_until_it_gets_an_option(cli):
    with terminal("ask", "bot", "delegate kid question Size?|S|L", typed_ahead="S\n") as user:
        user.expect("Size?")
        user.expect("Response?")
        user.type("XL\n")
        user.expect("Response?")
        user.type("L\n")
        user.expect("response=ok,L")
        assert user.process.wait(PATIENCE) == 0


def test_a_token_that_only_sends_is_asked_the_questions_of_its_own_request(cli, project):
    token = cli.json("token", "create", project, "--role", "send", "--project", project)["secret"]
    with terminal("ask", "bot", "question City?", "--token", token) as user:
        user.expect("Response?")
        user.type("Lyon\n")
        user.expect("response=ok,Lyon")


def test_a_response_from_elsewhere_ends_the_prompt(cli):
    with terminal("ask", "bot", "question Size?|S|L") as user:
        user.expect("Response?")
        cli("respond", open_question(cli)["id"], "--option", "S")
        user.expect("response=ok,S")
        assert user.process.wait(PATIENCE) == 0
