from __future__ import annotations

from ..module_utils._ack.steering.tasks import STEERED_TASK
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = STEERED_TASK
