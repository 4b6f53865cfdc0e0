"""The last step for a frame: what it says, and which satellite it is from."""

from dataclasses import replace

from pfdemod.protocols.content import telemetry
from pfdemod.protocols.content.fields import fields_of
from pfdemod.protocols.satyaml import Satellite
from pfdemod.receiver.output import Frame


class Content:
    def __init__(self, satellite: Satellite | None) -> None:
        self._name = (satellite.name or None) if satellite else None
        self._norad = satellite.norad if satellite else None
        self._telemetry = telemetry.parser_for(satellite.decoder_names) if satellite else None

    def added_to(self, frame: Frame) -> Frame:
        """Fields that its framing or rtl_433 gave it stand."""
        fields = frame.fields or fields_of(frame.framing, frame.data, self._telemetry)
        return replace(frame, fields=fields, satellite=self._name, norad=self._norad)
