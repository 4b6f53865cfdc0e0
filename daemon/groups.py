"""The streams that hear one transmitter, each group of them behind one combiner."""

from typing import Any

from pfdemod.core.errors import SettingsError
from pfdemod.daemon.naming import naming_for
from pfdemod.daemon.service.logs import events
from pfdemod.receiver.combining.combiner import Combiner, Give
from pfdemod.receiver.receiver import Receiver
from pfdemod.receiver.settings import ReceiverSettings


class Groups:
    """Each stream calls it from its own lane."""

    def __init__(self) -> None:
        self._combiners: dict[str, Combiner] = {}
        self._groups: dict[str, str] = {}  # of streams

    def receiver(
        self, stream: str, group: str | None, settings: ReceiverSettings, index: int, give: Give
    ) -> Receiver:
        """In a group, its frames go to `give`, on any of the group's lanes."""
        namer = naming_for(settings.rtl_433)
        if group is not None and settings.can_be_combined:
            combiner = self._combiners.setdefault(group, Combiner(is_live=True))
            try:
                receiver = combiner.receiver(stream, settings, index, namer, give)
            except SettingsError as error:
                events.warning("stream %r is decoded alone: %s", stream, error)
            else:
                self._groups[stream] = group
                return receiver
        return Receiver.of(settings, index, namer)

    def leave(self, stream: str) -> None:
        if stream in self._groups:
            self._combiners[self._groups.pop(stream)].remove(stream)

    def stats(self, stream: str) -> dict[str, Any]:
        group = self._groups.get(stream)
        return {} if group is None else {"combined": {"group": group} | self._combiners[group].stats()}
