"""One RAM user's or role's live access to a cluster, for the executor."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..._core.documents import Document
from ..._core.engine.plan import Step, Target
from ..._core.errors import CloudError
from ..._core.schema.fields import Values
from ..client.gateway import ADVICE
from ..driver import AckDriver
from ..scope import Scope
from .fields import ALL_CLUSTERS
from .holders import NO_KUBECONFIG, kubeconfig_of
from .model import REVOKE_KUBECONFIG, Access, Grant, read_access, target_of


class AccessDriver(AckDriver[Access]):
    def __init__(self, scope: Scope, uid: str, target: Target | None = None) -> None:
        super().__init__(scope, target or target_of(uid))
        self.uid = uid
        self._put_off = False  # ACK rejected a grant while the role that it replaces was held

    def read(self) -> Access:
        return read_access(self.api, self.scope.id, self.uid)

    def path(self) -> tuple[str, ...]:
        return (self.uid,)

    def send(self, step: Step) -> Document:
        """The cluster's ID is added here, since a new cluster has none when the plan is made."""
        if step.action == REVOKE_KUBECONFIG:
            return self.api.write(self.api.call(step.action, self.scope.id, self.uid, **step.query))
        entries = step.body
        if step.query["mode"] == "delete":  # a grant may have taken the place of another
            entries = [entry for entry in entries if self._holds(entry)] or entries
        try:
            return super().send(replace(step, body=[{"cluster": self.scope.id, **entry} for entry in entries]))
        except CloudError as error:
            may_wait = any(check.name == "offered" for check in step.after)
            if not may_wait or error.denied or error.code in ADVICE or self.is_busy(error):
                raise
            self._put_off = True
            return {}

    def _holds(self, entry: Values) -> bool:
        self.seen = self.read()
        return _grant(entry) in (self.seen.on_all_clusters if entry["role_type"] == ALL_CLUSTERS else self.seen.grants)

    def check_held(self, permissions: Sequence[Values]) -> list[str]:
        return [f"{_grant(entry)} is not granted" for entry in permissions if not self._holds(entry)]

    def check_offered(self, permissions: Sequence[Values]) -> list[str]:
        return [] if self._put_off else self.check_held(permissions)

    def check_revoked(self, permissions: Sequence[Values]) -> list[str]:
        return [f"{_grant(entry)} is still granted" for entry in permissions if self._holds(entry)]

    def check_no_kubeconfig(self) -> list[str]:
        state = kubeconfig_of(self.api, self.scope.id, self.uid)
        return [] if state in NO_KUBECONFIG else [f"its kubeconfig is still listed, as {state}"]


def _grant(entry: Values) -> Grant:
    return Grant(entry["namespace"], entry["role_name"], entry["is_custom"])
