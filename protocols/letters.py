"""Which letters of a stranger's text may be shown as they are."""

import unicodedata

JOINERS = "\u200c\u200d"  # Persian, the Indic scripts and emoji are spelled with them


def is_text(letter: str) -> bool:
    """Not a control, a direction mark or a line separator, which could steer a screen."""
    return letter.isprintable() or letter in JOINERS or unicodedata.category(letter) == "Zs"
