from __future__ import annotations

from ..module_utils._ack.repair.tasks import NODE_REPAIR
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = NODE_REPAIR
