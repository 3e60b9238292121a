"""What differs between Alibaba's sites or is not known of ECS, and so can be set."""

from __future__ import annotations

from dataclasses import dataclass

from ..setting import setting


@dataclass
class EcsSettings:
    currency: str = setting("CNY", "The currency of ECS prices, which are made up.", ("CNY", "USD"))
    disks_tagged: bool = setting(True, "Whether the disks of an ACK pool's machines carry the pool's tags.")
