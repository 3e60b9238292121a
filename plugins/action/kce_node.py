from __future__ import annotations

from ..module_utils._kce.maintenance.tasks import NODE
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = NODE
