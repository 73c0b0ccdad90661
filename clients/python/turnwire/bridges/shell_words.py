"""Reads a shell command as the words that its program would get, where that can be known.

It accepts a small part of the shell's language: words, quotes and backslashes. Anything else, such
as chaining, substitution or redirection, makes the command unreadable, and so a person's to judge.
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import PurePosixPath

MOST_CHARACTERS = 10_000

_PART = r"""'[^']*'|"(?:[^"\\$`]|\\[^\n$`])*"|\\[^\n]|[^\s'"\\$`;&|<>(){}]"""
_WORD = re.compile(rf"(?![#])(?:{_PART})+")
_COMMAND = re.compile(rf"(?>{_WORD.pattern})(?:[ \t]+(?>{_WORD.pattern}))*")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\.""")
_EXPANDS = re.compile(r"[*?\[]|^[~=]")
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "fish", "csh", "tcsh"}
_SCRIPT_FLAG = re.compile(r"-[A-Za-z]*c[A-Za-z]*|--command(=.*)?")


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    # The shell may replace it with names of files, as it does `*.py` and `~`.
    expands: bool = False

    @property
    def program(self) -> str:
        return PurePosixPath(self.text).name


Words = tuple[Word, ...]


def read_words(command: str) -> Words | None:
    """None, unless it is one plain command."""
    command = command.strip(" \t\n")
    if len(command) > MOST_CHARACTERS or "\0" in command or not _COMMAND.fullmatch(command):
        return None
    words = tuple(
        Word(shlex.split(raw)[0], bool(_EXPANDS.search(_QUOTED.sub("_", raw))))
        for raw in _WORD.findall(command)
    )
    return None if _holds_a_script(words) else words


def _holds_a_script(words: Words) -> bool:
    """As `bash -c '...'` and `eval '...'` do, whose quotes hide any chaining."""
    shell = next((at for at, word in enumerate(words) if word.program in _SHELLS), len(words))
    return words[0].text == "eval" or any(_SCRIPT_FLAG.fullmatch(w.text) for w in words[shell:])
