"""Whether interrupted work resumes. The most specific setting applies."""

from __future__ import annotations

from typing import TYPE_CHECKING

from turnwire_actors.supervisor.holds import reconsider_all

if TYPE_CHECKING:
    from turnwire_actors.project import Project


def set_continuation(project: Project, agent: str, enabled: bool | None) -> None:
    settings = project.supervisor.continuation
    if enabled is None:
        settings.pop(agent, None)
    else:
        settings[agent] = enabled
    project.records.put(project.supervisor)
    reconsider_all(project)
