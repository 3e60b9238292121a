"""Kingsoft's times. Some name their zone, and the others are taken to be Beijing's."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone

from ..client.api import KceApi

BEIJING = timezone(timedelta(hours=8))


def moment(text: str | None) -> datetime | None:
    try:
        found = datetime.fromisoformat((text or "").replace("Z", "+00:00"))
    except ValueError:
        return None
    return found if found.tzinfo else found.replace(tzinfo=BEIJING)


def now(api: KceApi) -> datetime:
    """By the cloud's clock."""
    return datetime.now(timezone.utc) - timedelta(seconds=api.skew or 0)
