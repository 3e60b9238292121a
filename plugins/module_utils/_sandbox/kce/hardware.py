"""The stand-in's GPU models and faults, and where its machines stand. All values are made up."""

from __future__ import annotations

from dataclasses import dataclass

from ..world import Json

GPUS = {"GPU-I": "Sandbox-80G", "GPU-II": "Sandbox-140G"}


@dataclass
class MachineFault:
    machine: str
    kind: str
    began: float
    repaired: bool = False


def hardware(host_type: str, serial: int) -> Json:
    """A machine's fields that follow from its model and its place."""
    place = {"Sn": f"SN{serial:08}", "RackName": f"rack-{serial % 4}", "TorName": f"tor-{serial % 4}"}
    return place | ({"Gpu": {"Model": GPUS[host_type], "GpuCount": 8}} if host_type in GPUS else {})
