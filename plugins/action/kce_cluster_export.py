from __future__ import annotations

from ..module_utils._kce.tasks.export import CLUSTER_EXPORT
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = CLUSTER_EXPORT
