from __future__ import annotations

from ..module_utils._ack.upgrade_tasks import CLUSTER_UPGRADE
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = CLUSTER_UPGRADE
