from __future__ import annotations

from ..module_utils._kce.tasks.survey import PROBED_NODE_SET
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = PROBED_NODE_SET
