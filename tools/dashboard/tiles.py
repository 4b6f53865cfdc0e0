"""Where the map's pictures come from. Only an operator can say: there is no default."""

import re
from dataclasses import dataclass

from pfdemod.core.errors import SettingsError

# Its host goes into a header of every answer, where a browser takes only names and IPv4 addresses.
_TILES = re.compile(r"https?://(\{s\}\.)?[A-Za-z0-9.-]+(:\d{1,5})?/[^\s{}]*(\{(-y|[xyzr])\}[^\s{}]*)+")


@dataclass(frozen=True)
class Tiles:
    address: str
    credit: str = ""

    def __post_init__(self) -> None:
        named = set(re.findall(r"\{-?([xyz])\}", self.address))
        if not _TILES.fullmatch(self.address) or len(named) < 3:
            raise SettingsError(
                f"the tiles' address {self.address!r} must have the form https://HOST/{{z}}/{{x}}/{{y}}.png, "
                "with a name or an IPv4 address for HOST"
            )

    @property
    def origin(self) -> str:
        """As a content security policy names it."""
        return "/".join(self.address.split("/")[:3]).replace("{s}", "*")
