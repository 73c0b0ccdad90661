"""An ACP agent's model and mode. Newer agents offer them as options, and older ones by method."""

from dataclasses import dataclass
from typing import Any

from turnwire.bridges.acp_connection import AcpConnection
from turnwire.bridges.agent import AgentRefused, check_offered
from turnwire.bridges.process import Frame


@dataclass(slots=True)
class _Choice:
    current: str
    offered: list[str]
    # The id of its config option. Without one, it has a method of its own.
    option: str = ""


class Settings:
    def __init__(self, name: str, connection: AcpConnection) -> None:
        self._name, self._connection = name, connection
        self._choices: dict[str, _Choice] = {}

    def current(self, setting: str) -> str:
        return self._choices[setting].current if setting in self._choices else ""

    def offers(self, setting: str, value: str) -> bool:
        return setting in self._choices and value in self._choices[setting].offered

    def note(self, frame: Frame) -> None:
        """Take in whatever a response or an update says of the settings."""
        match frame:
            case {"modes": {"currentModeId": str(current), "availableModes": list(modes)}}:
                self._choices["mode"] = _Choice(current, _values(modes, "id"))
            case {"currentModeId": str(current)} if "mode" in self._choices:
                self._choices["mode"].current = current
        match frame:
            case {"models": {"currentModelId": str(current), "availableModels": list(models)}}:
                self._choices["model"] = _Choice(current, _values(models, "modelId"))
        # The first of a category is the main one.
        for option in reversed(frame.get("configOptions") or []):
            match option:
                case {"id": str(key), "currentValue": str(current), "options": list(offered)}:
                    choice = _Choice(current, _values(offered, "value"), key)
                    self._choices[str(option.get("category") or key)] = choice

    def allow(self, setting: str, value: str) -> None:
        if setting in self._choices:
            self._choices[setting].offered.append(value)

    async def choose(self, conversation: str, setting: str, value: str) -> None:
        choice = self._choices.get(setting)
        if choice is None:
            raise AgentRefused(
                f"{self._name} offers no choice of {setting}: "
                f"leave `{setting}` out, and set it in the agent's own settings or in `args`"
            )
        if choice.current == value:
            return
        check_offered(self._name, setting, value, choice.offered)
        method, params = f"session/set_{setting}", {f"{setting}Id": value}
        if choice.option:
            method, params = (
                "session/set_config_option",
                {"configId": choice.option, "value": value},
            )
        response = await self._connection.promptly(method, sessionId=conversation, **params)
        choice.current = value
        self.note(response)


def _values(entries: list[Any], key: str) -> list[str]:
    """Entries may come in groups."""
    found: list[str] = []
    for entry in entries:
        match entry:
            case {"options": list(group)}:
                found += _values(group, key)
            case dict() if key in entry:
                found.append(str(entry[key]))
    return found
