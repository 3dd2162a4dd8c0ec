"""The base class of records, and ids derived from content."""

import hashlib

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """Frozen, checked when built, and with no room for an undeclared field."""

    model_config = ConfigDict(frozen=True, extra="forbid")


def content_id(*parts: str) -> str:
    """A short id derived from content, so that the same thing has the same id in every run."""
    return hashlib.sha256("\x1f".join(parts).encode()).hexdigest()[:12]
