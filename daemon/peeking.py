"""How often a live stream's receiver is asked for the frames that it still holds."""

PEEK_SECONDS = 0.1  # so that a frame is out within 0.3 s
LONGEST_SECONDS = 1.0
SEARCH_REST = 4  # times as long as its last peek took: a search would otherwise spend a whole core on them


def rest_after(seconds: float, searches: bool) -> float:
    """The time until the next peek, after one that took so long."""
    return min(max(PEEK_SECONDS, SEARCH_REST * seconds * searches), LONGEST_SECONDS)
