"""Whether interrupted work resumes. The most specific setting applies."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from turnwire_actors.supervisor.holds import reconsider_all

if TYPE_CHECKING:
    from turnwire_actors.project import Project


class Setting(NamedTuple):
    enabled: bool
    source: str


def continuation(project: Project, agent: str) -> Setting:
    supervisor = project.supervisor
    local = supervisor.continuation
    everywhere = supervisor.globals.continuation if supervisor.globals else {}
    if agent and (agent in local or agent in everywhere):
        return Setting(local.get(agent, everywhere.get(agent, False)), "agent")
    if "" in local:
        return Setting(local[""], "project")
    return Setting(everywhere.get("", project.surroundings.continuation), "global")


def set_continuation(project: Project, agent: str, enabled: bool | None) -> None:
    settings = project.supervisor.continuation
    if enabled is None:
        settings.pop(agent, None)
    else:
        settings[agent] = enabled
    project.records.put(project.supervisor)
    reconsider_all(project)
