from __future__ import annotations

from ..module_utils._kce.tasks.health import EPC_HEALTH_INFO
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = EPC_HEALTH_INFO
