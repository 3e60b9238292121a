"""These tests run Ansible's commands against a sandbox in the test's own process."""

import time

import pytest

from support.samples import CLUSTER, DETECTOR, POOL


@pytest.fixture
def cloud(new_rig):
    rig = new_rig()
    rig.settings.operation_seconds = 0
    rig.clouds.world.clock = lambda: rig.clock.now() + time.monotonic()
    return rig


@pytest.fixture
def prod(cloud):
    """The clouds, with the cluster `prod` and its pool `general` of three nodes."""
    cloud.changed("ack_stack", cluster=CLUSTER, addons=[DETECTOR], node_pools=[POOL | {"count": 3, "key_pair": "ops"}])
    cloud.clouds.calls.clear()
    return cloud
