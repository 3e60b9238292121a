"""The scaling activities of ACK's pools, as ESS shows them."""

from __future__ import annotations

from ..ack.tasks import in_listed_order
from ..world import Json
from .state import Ecs, page_of


def describe_scaling_activities(ecs: Ecs, query: dict[str, str]) -> Json:
    """Its list is not wrapped twice [sdk]."""
    pools = (pool for cluster in ecs.ack.clusters.values() for pool in cluster.pools.values())
    noted = (activity for pool in pools for activity in pool.activities)
    activities = [each for each in noted if each["ScalingGroupId"] == query["ScalingGroupId"]]
    page = page_of(query, "ScalingActivities", "Activity", in_listed_order(ecs.ack, activities))
    return page | {"ScalingActivities": page["ScalingActivities"]["Activity"]}
