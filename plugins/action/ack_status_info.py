from __future__ import annotations

from ..module_utils._ack.tasks.status import STATUS_INFO
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = STATUS_INFO
