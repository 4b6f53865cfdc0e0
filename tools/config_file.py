"""Reads `--config FILE.toml`: each key is a flag's name, and is checked by that flag's own type."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from pfdemod.core.errors import SettingsError

MAX_BYTES = 1 << 20


class NameOrFile(click.types.StringParamType):
    """Text that names a file if it has one of these endings. In a config, that file lies beside it."""

    suffixes: tuple[str, ...] = ()

    def is_a_file(self, value: str) -> bool:
        return value.lower().endswith(self.suffixes)


def read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise SettingsError(f"{path} is over {MAX_BYTES:,} bytes, too large for a config file")
    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
        repr(table)  # a number too long or a table too deep to quote must fail here, not in a message
    except UnicodeDecodeError:
        raise SettingsError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid TOML: {error!s:.200}") from None
    return table


def convert(
    table: Mapping[str, Any], flags: Iterable[click.Parameter], path: Path, where: str = ""
) -> dict[str, Any]:
    """Check a table of the file at `path`. Returns its values under the flags' Python names."""
    by_key = {name[2:]: flag for flag in flags for name in flag.opts if name.startswith("--")}
    values: dict[str, Any] = {}
    for key, value in table.items():
        try:
            flag = by_key.get(key.lower().replace("_", "-"))
            if flag is None:
                raise SettingsError(f"there is no setting {key!r:.60}. {suggestion(key, by_key)}")
            if _is_table(value) and flag.type is not click.UNPROCESSED:
                others = by_key.keys() - {key}
                raise SettingsError(f"{key} takes a value, not a table. {suggestion(key, others)}")
            if flag.name in values:
                raise SettingsError(f"{key} is set twice")
            values[str(flag.name)] = _convert_value(flag, key, value, path.parent)
        except SettingsError as error:
            raise SettingsError(f"{path}: {where}{error}") from None
    return values


def suggestion(wrong: str, right: Iterable[str]) -> str:
    right = sorted(right)
    nearest = difflib.get_close_matches(wrong.lower(), right, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from {', '.join(right)}."


def _is_table(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, dict) for v in value))


def _convert_value(flag: click.Parameter, key: str, value: Any, folder: Path) -> Any:
    if flag.multiple or flag.nargs != 1:
        items = value if isinstance(value, list) else [value]
        return tuple(_convert_item(flag, key, item, folder) for item in items)
    return _convert_item(flag, key, value, folder)


def _convert_item(flag: click.Parameter, key: str, value: Any, folder: Path) -> Any:
    kind = flag.type
    if kind is click.UNPROCESSED:
        return value
    if isinstance(value, list):
        raise SettingsError(f"{key} takes one value, not a list")
    # An unquoted sync = 0x1ACF has lost its digits by now.
    if isinstance(kind, click.types.StringParamType | click.Path) and not isinstance(value, str):
        raise SettingsError(f"{key} is text: put its value in quotes")
    if isinstance(value, str) and "\0" in value:
        raise SettingsError(f"{key} holds a NUL character, which no name or path can")
    if (isinstance(kind, click.Path) and value != "-") or (
        isinstance(kind, NameOrFile) and kind.is_a_file(value)
    ):
        value = folder / value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    try:
        # As text, so that the value meets the same checks as on the command line.
        return kind.convert(str(value), flag, None)
    except click.BadParameter as error:
        if isinstance(kind, click.Choice):
            hint = suggestion(str(value), map(str, kind.choices))
            raise SettingsError(f"{key} cannot be {value!r:.60}. {hint}") from None
        raise SettingsError(f"{key}: {error.message:.300}") from None
