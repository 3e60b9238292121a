from __future__ import annotations

from ..module_utils._kce.group.swap_tasks import EPC_NODE_SWAP
from ..plugin_utils._action import InController


class ActionModule(InController):
    task = EPC_NODE_SWAP
