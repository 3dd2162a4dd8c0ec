"""Where a key may be sent, and keeping keys out of messages."""

import os
import re
from urllib.parse import urlsplit


def is_at(url: str, host: str | None) -> bool:
    """Whether it reaches that host, or one under it, by HTTPS."""
    parts = urlsplit(url)
    return parts.scheme == "https" and f".{parts.hostname}".endswith(f".{host}")


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


def redact(text: str, shortest: int = 6) -> str:
    """The text without the value of any environment variable that is named like a key. Servers echo keys in errors."""
    for name, value in os.environ.items():
        if re.search("KEY|TOKEN|SECRET|PASSWORD", name) and len(value) >= shortest:
            text = text.replace(value, f"<{name}>")
    return text
