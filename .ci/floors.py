"""Prints the lower bounds of pyproject.toml as exact pins: `floors.py build|required|extras`.

A resolver's "lowest" mode is not enough. It passes over a bound that cannot be installed, or that
the newest version of an indirect dependency excludes, and then that bound is never tested.
"""

import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement


def pin(text: str) -> str:
    requirement = Requirement(text)
    floors = [one.version for one in requirement.specifier if one.operator in (">=", "~=", "==")]
    if len(floors) != 1:
        sys.exit(f"pyproject.toml: {text} needs one lower bound")
    marker = f"; {requirement.marker}" if requirement.marker else ""
    return f"{requirement.name}=={floors[0]}{marker}"


tables = tomllib.loads(Path("pyproject.toml").read_text())
project = tables["project"]
groups = {
    "build": tables["build-system"]["requires"],
    "required": project["dependencies"],
    "extras": [text for extra in project["optional-dependencies"].values() for text in extra],
}
for text in groups[sys.argv[1]]:
    if Requirement(text).name != project["name"]:  # One extra may include another.
        print(pin(text))
