"""Handlers for the sessions that the tests look at."""


async def deploy(turn):
    """Asks leave to run its request's text."""
    answer = await turn.confirm("Run this?", action=turn.text, key="run")
    return f"{answer.outcome} {answer.text}".strip()


async def lead(turn):
    """Hands its request to a child that asks leave."""
    child = await turn.delegate("deployer", turn.text, name="helper", key="child")
    return (await turn.wait(child)).text


async def echo(turn):
    await turn.say(turn.text)
    return "said"


async def crash(turn):
    await turn.give_up("it crashed")
