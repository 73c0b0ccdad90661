"""Shows a session tree's confirmations and questions as they open, and takes answers to them."""

import asyncio
import os
import sys
import termios
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from turnwire import Client, Confirmation, Message, Question, TurnwireError
from turnwire.cli import questions
from turnwire.cli.confirmations import ALWAYS, describe, how_to_answer, open_calls
from turnwire.cli.output import remark
from turnwire.cli.screen import Screen
from turnwire.cli.text import visible

T = TypeVar("T")

# Descendants in other projects are outside the session's event stream.
_POLL_SECONDS = 1.0
_WORDS = {"y": True, "yes": True, "n": False, "no": False}


class Approver:
    def __init__(self, client: Client, session: str, screen: Screen) -> None:
        self._client = client
        self._session = session
        self._screen = screen
        self._shown: set[str] = set()
        self._changed = asyncio.Event()

    def look_again(self) -> None:
        self._changed.set()

    async def attend(self) -> None:
        while True:
            self._changed.clear()
            try:
                confirmations, asked = await open_calls(self._client, self._session)
            except TurnwireError as error:
                if error.reason == "UNAVAILABLE":
                    continue
                return  # They are for someone who can read them.
            # One at a time: the others may have ended while this one was on the screen.
            found: list[Confirmation | Question] = [*confirmations, *asked]
            if fresh := next((each for each in found if each.id not in self._shown), None):
                await self._present(fresh)
                continue
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _POLL_SECONDS)

    async def _present(self, asked: Confirmation | Question) -> None:
        self._shown.add(asked.id)
        if isinstance(asked, Question):
            lines, advice = questions.describe(asked), list(questions.how_to_respond(asked))
        else:
            lines, advice = describe(asked), [how_to_answer(asked)]
        async with self._screen.taken():
            for line in lines:
                remark(line)
            try:
                if at_terminal() and await self._put_to_user(asked):
                    return
            except TurnwireError as error:
                remark(visible(f"  not answered: {error.message}"))
            for line in advice:
                remark(line)

    async def _put_to_user(self, asked: Confirmation | Question) -> bool:
        """Return whether it has ended, by this user's answer or otherwise."""
        if isinstance(asked, Question):
            text = await self._unless_ended(asked, _read_response(asked.options))
            if isinstance(text, str):
                remark(f"  {(await self._client.respond(asked, text=text)).outcome}")
            return text is not None
        answer = await self._unless_ended(asked, _read_answer(asked.options))
        if isinstance(answer, tuple):
            approve, option = answer
            answered = await self._client.answer(
                asked.id, approve=approve, option=option, generation=asked.generation
            )
            remark(f"  {answered.outcome}")
        return answer is not None

    async def _unless_ended(
        self, asked: Confirmation | Question, typing: Coroutine[Any, Any, T]
    ) -> T | Message:
        """What the user types, or the reply if that comes first."""
        ended = asyncio.create_task(self._client.wait(asked.id))
        typed = asyncio.create_task(typing)
        try:
            await asyncio.wait([ended, typed], return_when=asyncio.FIRST_COMPLETED)
        finally:
            ended.cancel()
            typed.cancel()
        if typed.done():
            return typed.result()
        remark(f"\n  {ended.result().outcome} meanwhile")
        return ended.result()


def at_terminal() -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    with suppress(OSError):
        # The shell would stop a background job that touched its terminal.
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True


async def _read_answer(options: list[str]) -> tuple[bool, str | None] | None:
    choices = "y or n, then an option if you like" if options else "y or n"
    if options == [ALWAYS]:
        choices = "y, n, or a for always"
    while line := await _prompt(f"  Approve? ({choices}; Enter leaves it open) "):
        if ALWAYS in options and line.lower() in ("a", ALWAYS):
            return True, ALWAYS
        word, _, option = line.partition(" ")
        if word.lower() in _WORDS and (not option or option in options):
            return _WORDS[word.lower()], option or None
    return None


async def _read_response(options: list[str]) -> str | None:
    wanted = "one of the options; " if options else ""
    while line := await _prompt(f"  Response? ({wanted}Enter leaves it open) "):
        if not options or line in options:
            return line
    return None


async def _prompt(text: str) -> str:
    """The next line, or nothing at the end of input."""
    # Keys pressed before the prompt was shown are no answer to it.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    remark(text, end="")
    line = await _read_line()
    if not line.endswith("\n"):
        remark("")
        return ""
    return line.strip()


async def _read_line() -> str:
    """Unlike `input` in a thread, this can be cancelled."""
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, readable.set)
    try:
        await readable.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return os.read(sys.stdin.fileno(), 4096).decode(errors="replace")
