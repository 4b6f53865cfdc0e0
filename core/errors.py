"""The two ways in which a caller can be wrong. Each message names the cause and, where it can, the cure."""


class SettingsError(ValueError):
    """A setting that cannot work. Commands exit with status 2."""


class DataError(ValueError):
    """Input that cannot be used. Commands exit with status 1; a daemon counts it and goes on."""
