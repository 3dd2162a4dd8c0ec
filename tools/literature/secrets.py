"""Servers echo keys in their error messages, and those messages reach traces and terminals."""

import os
import re

_SECRET = re.compile(r"KEY|TOKEN|SECRET|PASSWORD")


def redact(text: str, shortest: int = 6) -> str:
    """The text without the value of any environment variable that is named like a key."""
    for name, value in os.environ.items():
        if _SECRET.search(name) and len(value) >= shortest:
            text = text.replace(value, f"<{name}>")
    return text
