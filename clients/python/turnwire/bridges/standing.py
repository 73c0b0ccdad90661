"""Decides a session's tool calls that need no approver: by permissions, rules and "always".

The order is: a `deny` rule; an earlier "always"; anything that a `deny` rule might cover, which is
asked; a permitted kind of tool; an `allow` rule. Nothing here opens or answers a confirmation.

"Always" is an option of a confirmation, so only an approver can give it. The server's record of
that answer is its only store: it survives any restart, and ends with the session's generation.
"""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from turnwire import Client, Outcome, Starting, Turn, TurnwireError
from turnwire.bridges.agent import Decision, Question
from turnwire.bridges.config import AgentConfig
from turnwire.bridges.rules import Rule
from turnwire.bridges.shell_words import Words, read_words
from turnwire.cli.confirmations import ALWAYS

_IN_FOLDER = "\n# in "


class Standing:
    def __init__(
        self, config: AgentConfig, client: Client, team: Mapping[str, AgentConfig]
    ) -> None:
        # Where the session's agent works.
        self.folder = config.worktree
        self._config, self._client, self._team = config, client, team
        self._allow, self._deny = (
            [Rule.parse(text) for text in texts] for texts in (config.allow, config.deny)
        )
        self._always: set[tuple[Words, Path]] = set()
        self._always_of: tuple[int, Path] | None = None

    async def decide(self, turn: Starting | Turn, question: Question) -> Decision | None:
        """None means that an approver must be asked."""
        config, words = self._config, read_words(question.command)
        runs_command = question.permission == "execute" or bool(question.command)
        if words and (rule := next((r for r in self._deny if r.denies(words)), None)):
            reason = f"the rule `{rule.text}` denies this command. Do not try another way to run it"
            return Decision(approved=False, text=reason, rule=f"deny: {rule.text}")
        if question.options:
            return None  # No rule says which to choose.
        folder = self._folder_of(question)
        if words and (words, folder) in await self._approved_always(turn):
            return Decision(approved=True, rule=f"always: {question.command.strip()}")
        if runs_command and any(not words or rule.may_deny(words) for rule in self._deny):
            return None
        # Anyone who may create a session can write its profile, so the config file has to agree.
        kind = question.permission
        if kind in set(config.permissions) & set(turn.permissions):
            return Decision(approved=True) if await self._ancestors_permit(turn, kind) else None
        if words and folder.is_relative_to(self.folder.resolve()):
            rule = next((r for r in self._allow if r.allows(words)), None)
            if rule and await self._ancestors_permit(turn, "execute"):
                return Decision(approved=True, rule=f"allow: {rule.text}")
        return None

    def offer_always(self, question: Question) -> Question:
        """The question, with the option "always" if its action can stand for its words."""
        folder = self._folder_of(question)
        if (
            question.options
            or not read_words(question.command)
            or question.action.partition("\n")[0] != question.command
            or _IN_FOLDER in question.action
            or not f"{question.command}{folder}".isprintable()
        ):
            return question
        elsewhere = "" if folder == self.folder.resolve() else f"{_IN_FOLDER}{folder}"
        return dataclasses.replace(question, action=question.action + elsewhere, options=(ALWAYS,))

    def note_answer(self, action: str, outcome: Outcome | None, option: str | None) -> None:
        words = read_words(action.partition("\n")[0])
        if words and outcome is Outcome.APPROVED and option == ALWAYS:
            self._always.add(
                (words, Path(action.partition(_IN_FOLDER)[2] or self.folder.resolve()))
            )

    async def _approved_always(self, turn: Starting | Turn) -> set[tuple[Words, Path]]:
        if self._always_of != (turn.generation, self.folder):
            self._always = set()
            try:
                settled = await self._client.confirmations(turn.session, settled=True)
            except TurnwireError:
                return self._always  # Asking again is safe.
            for each in settled:
                ours = (each.session, each.generation) == (turn.session, turn.generation)
                if ours and each.options == [ALWAYS]:
                    self.note_answer(each.action or "", each.outcome, each.option)
            self._always_of = (turn.generation, self.folder)
        return self._always

    async def _ancestors_permit(self, turn: Starting | Turn, kind: str) -> bool:
        """Ceilings are read afresh, since one may have been lowered after the child was made."""
        try:
            session = await self._client.session(turn.session)
        except TurnwireError:
            return kind in turn.permissions
        seen = {session.name}
        while session.parent and session.parent not in seen:
            seen.add(session.parent)
            try:
                session = await self._client.session(session.parent)
            except TurnwireError:
                # The parent is out of reach, so only what it has given is known to be within.
                return kind in (*session.permissions, *session.ceiling)
            table = self._team.get(session.agent or "")
            if kind not in session.ceiling:
                return False
            if table and table.ceiling is not None and kind not in table.ceiling:
                return False
        return True

    def _folder_of(self, question: Question) -> Path:
        try:
            return (self.folder / question.cwd).resolve()
        except (ValueError, RuntimeError, OSError):
            return Path("\0")  # No rule covers it, and it cannot be shown.
