"""Opens a file of sound or video with FFmpeg. Import it only when one is met: it is slow to load."""

from typing import Any

import av

# Before version 19, a tag that is not UTF-8 is an error unless this is said.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}


def open_container(file: Any, formats: str, known: str | None = None) -> Any:
    """Only the listed `formats` are tried: others, such as playlists, may open further files."""
    return av.open(file, "r", known, options={"format_whitelist": formats}, **_ANY_TAGS)
