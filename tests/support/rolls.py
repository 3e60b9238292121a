"""An ACK pool to roll, and a watch on what the cloud holds meanwhile."""

from collections import Counter

from .samples import POOL

ROLL, BIGGER, NEW_IMAGE = {"roll_nodes": True}, {"instance_types": ["ecs.g7.2xlarge"]}, {"image_id": "m-new"}


def pool_of(rig, size, **settings):
    """Creates the pool, and gives its declaration."""
    declared = POOL | {"desired_size": size, **settings}
    rig.changed("ack_node_pool", declared)
    return declared


def ids(rig):
    return [node["instance_id"] for node in rig.pool().nodes]


def types_of(rig):
    return Counter(node["instance_type"] for node in rig.pool().nodes)


class Watch:
    """Looks at the pool after every call."""

    def __init__(self, rig):
        self._rig, self._machines, self._due = rig, len(rig.ack.machines), []
        self.fewest_ready = self.most_nodes = len(rig.pool().nodes)
        rig.clouds.observe = self._look

    @property
    def bought(self):
        return len(self._rig.ack.machines) - self._machines

    def once(self, condition, event):
        self._due.append((condition, event))

    def _look(self):
        nodes = self._rig.pool().nodes
        ready = sum(node["node_status"] == "Ready" and node["state"] == "running" for node in nodes)
        self.fewest_ready, self.most_nodes = min(self.fewest_ready, ready), max(self.most_nodes, len(nodes))
        if self._due and self._due[0][0]():
            self._due.pop(0)[1]()
