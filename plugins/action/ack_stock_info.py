from __future__ import annotations

from ..module_utils._ack.tasks.stock import STOCK_INFO
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = STOCK_INFO
