from __future__ import annotations

from ..module_utils._core.documents import Document
from ..module_utils._fleet.tasks import FLEET
from ..plugin_utils._action import InController
from ..plugin_utils._controller import with_surveyed_version
from ..plugin_utils._fleet import clusters_of_play, has_whole_inventory


class ActionModule(InController):
    task = FLEET

    def _outcome(self, arguments: Document, task_vars: Document) -> Document:
        arguments = with_surveyed_version(arguments, "upgrade_version", task_vars)
        if arguments.get("clusters") is None and "hostvars" in task_vars:
            if arguments.get("whole_inventory") in (None, "") or task_vars.get("ansible_limit"):
                arguments = arguments | {"whole_inventory": has_whole_inventory(task_vars)}
            arguments = arguments | {"clusters": clusters_of_play(self._templar, self._loader, task_vars, arguments)}
        return super()._outcome(arguments, task_vars)
