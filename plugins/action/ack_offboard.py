from __future__ import annotations

from ..module_utils._ack.access.offboard_tasks import OFFBOARD
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = OFFBOARD
