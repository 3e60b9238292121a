"""The stand-in for ESS: what it notes of a pool's scaling. The fields are the SDK's."""

from __future__ import annotations

from ..world import Json
from .state import Ack, Pool

NO_STOCK = {"code": "RecommendEmpty.InstanceTypeNoStock", "message": "The instance type is sold out."}  # code [docs]


def note_activity(ack: Ack, pool: Pool, change: int, *, missing: int) -> None:
    activity: Json = {
        "ScalingActivityId": f"asa-{ack.world.serial()}",
        "ScalingGroupId": pool.record["scaling_group"]["scaling_group_id"],
        "Description": f'{"Add" if change > 0 else "Remove"} "{abs(change)}" ECS instance',
        "StartTime": f"{ack.world.timestamp()[:16]}Z",
        "StatusCode": "Successful",
        "ErrorMessages": [],
    }
    if missing:
        status = "Failed" if missing == change else "Warning"
        activity |= {"StatusCode": status, "ErrorCode": NO_STOCK["code"], "ErrorMessage": NO_STOCK["message"]}
    pool.activities.append(activity)
