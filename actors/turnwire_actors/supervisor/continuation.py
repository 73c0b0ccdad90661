"""Whether interrupted work resumes. The most specific setting applies."""

from turnwire_actors.context import Context
from turnwire_actors.kernel.steps import MORE, Steps
from turnwire_actors.supervisor.holds import RECONSIDER, reconsider


def set_continuation(context: Context, agent: str, enabled: bool | None) -> Steps[None]:
    settings = context.supervisor.continuation
    if enabled is None:
        settings.pop(agent, None)
    else:
        settings[agent] = enabled
    context.records.put(context.supervisor)
    reconsider(context)
    while (RECONSIDER, "") in context.background:
        yield MORE
