"""Text of any origin, made fit for XML and HTML."""

import re

_UNFIT = re.compile("[^\t\n\r\x20-\x7e\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def printable(text: str) -> str:
    """Spells out control characters and undecodable bytes, which XML cannot hold even as references."""
    return _UNFIT.sub(lambda match: ascii(match[0])[1:-1], text)
