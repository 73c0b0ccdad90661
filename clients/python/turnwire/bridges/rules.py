"""The `allow` and `deny` rules of turnwire.toml, each a pattern for the words of a command."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import dropwhile
from typing import Self

from turnwire.bridges.shell_words import Word, Words, read_words

_ASSIGNMENT = re.compile(r"[A-Za-z_][A-Za-z0-9_]*=")


@dataclass(frozen=True, slots=True)
class Rule:
    """`pytest *` is the word `pytest`, and then any words. Any other `*` stays within one word."""

    text: str
    words: Words
    open_ended: bool

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (words := read_words(text)):
            raise ValueError(
                'a rule is the words of one command, such as "git status" or "pytest *", '
                "with no chaining, substitution or redirection"
            )
        if any(word.expands and word.text.endswith(":*") for word in words[-1:]):
            raise ValueError('for any further words, end it with " *" and not ":*"')
        if any(word.expands and word.text.endswith("*,") for word in words):
            raise ValueError('give each rule its own quotes, as in ["ls *", "cat *"]')
        open_ended = words[-1] == Word("*", expands=True)
        return cls(text, words[:-1] if open_ended else words, open_ended)

    def allows(self, command: Words) -> bool:
        """Whether it matches for certain, whatever the shell expands."""
        return self._has_length_of(command) and all(
            word == wanted or (not word.expands and _fits(word.text, wanted))
            for word, wanted in zip(command, self.words, strict=False)
        )

    def denies(self, command: Words) -> bool:
        """Like `allows`, but it sees through `NAME=value git` and `/usr/bin/git`."""
        bare = tuple(dropwhile(lambda word: _ASSIGNMENT.match(word.text), command))
        named = (Word(bare[0].program), *bare[1:]) if bare else bare
        return any(
            self._has_length_of(words)
            and all(_fits(w.text, wanted) for w, wanted in zip(words, self.words, strict=False))
            for words in (command, bare, named)
        )

    def may_deny(self, command: Words) -> bool:
        """Whether its words come in order among others, as in `sudo git -C app push`."""
        if self.words and command[0].program != self.words[0].program:
            # Another program may run one of its arguments as a command.
            command = tuple(
                Word(part, word.expands)
                for word in command
                for part in re.split(r"[\s;&|()`'\"=]+", word.text)
            )
        rest = iter(command)
        return all(any(_may_fit(word, wanted) for word in rest) for wanted in self.words)

    def covers(self, other: "Rule") -> bool:
        """Whether it matches every command that the other does."""
        return self.allows(other.words) and (self.open_ended or not other.open_ended)

    def _has_length_of(self, command: Words) -> bool:
        extra = len(command) - len(self.words)
        return extra >= 0 if self.open_ended else extra == 0


def _fits(text: str, wanted: Word) -> bool:
    return fnmatchcase(text, wanted.text) if wanted.expands else text == wanted.text


def _may_fit(word: Word, wanted: Word) -> bool:
    # Some file systems ignore case, so `GIT` may be git.
    lowered = Word(wanted.text.lower(), wanted.expands)
    for text in {word.text.lower(), word.program.lower()}:
        if _fits(text, lowered) or text == lowered.program != "":
            return True
        if word.expands and (wanted.expands or fnmatchcase(lowered.text, text)):
            return True
    return False
