from __future__ import annotations

from ..module_utils._ack.upgrade.tasks import CLUSTER_UPGRADE
from ..module_utils._core.documents import Document
from ..plugin_utils._action import InController
from ..plugin_utils._controller import with_surveyed_version


class ActionModule(InController):
    task = CLUSTER_UPGRADE

    def _outcome(self, arguments: Document, task_vars: Document) -> Document:
        return super()._outcome(with_surveyed_version(arguments, "kubernetes_version", task_vars), task_vars)
