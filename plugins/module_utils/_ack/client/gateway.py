"""What all of Alibaba's APIs have in common: how a call is signed, and how it is throttled or denied."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from ..._core.documents import as_int, as_text
from ..._core.errors import CloudError, rejection
from ..._core.http.client import Call, Client, Wire
from .credentials import Credentials
from .signing import query_string, signed

# These come with the status 400 or 404.
KEY_ERRORS = ("InvalidAccessKey", "InvalidSecurityToken", "SignatureDoesNotMatch")
_NEEDS_A_ROLE = "Besides its RAM policy, the caller needs the role admin or ops on the cluster. See ack_access."
_NO_SERVICE_ROLE = re.compile(r"RoleNotAttach|^MissingAuth")
_NEEDS_GRANT = "A service role is missing. To see which, and how to grant it: ansible-playbook cncloud.k8s.doctor"
ADVICE = {
    "ErrorRamPolicyConfig": "First let the user or role read the cluster, with a RAM policy.",
    "ForbiddenGrantPermissions": "To grant or revoke a role, the caller must itself be an admin of the cluster.",
    "ForbiddenCheckControlPlaneLog": _NEEDS_A_ROLE,
    "ForbiddenUpdateKMSState": _NEEDS_A_ROLE,
    "ForbiddenAttachInstance": _NEEDS_A_ROLE,
}


class AlibabaClient(Client):
    credentials: Credentials

    def own_headers(self, call: Call) -> dict[str, str]:
        """With the version of the call's API."""
        raise NotImplementedError

    def sign(self, call: Call) -> Wire:
        query = {key: _query_value(value) for key, value in call.query.items() if value is not None}
        headers = {"host": urlsplit(call.endpoint).netloc, "x-acs-action": call.action, **self.own_headers(call)}
        body = b""
        if call.body is not None:
            body = json.dumps(call.body, separators=(",", ":")).encode()
            headers["content-type"] = "application/json; charset=utf-8"
        url = f"{call.endpoint}{call.path}" + (f"?{query_string(query)}" if query else "")
        headers = signed(self.credentials.current(), call.method, call.path, query, headers, body)
        return self.prepare(call.method, url, headers, body)

    def throttled(self, error: CloudError) -> bool:
        return error.status == 429 or bool(re.search("Throttling|QPS Limit Exceeded", f"{error.code} {error.text}"))

    def retry_after(self, headers: Mapping[str, str]) -> float:
        """Alibaba's SDK reads this header as milliseconds."""
        return (as_int(headers.get("x-acs-retry-after")) or 0) / 1000

    def renew(self, error: CloudError) -> bool:
        return "SecurityToken" in error.code and self.credentials.renew()

    def _error(self, call: Call, status: int, document: Any, text: str) -> CloudError | None:
        error = super()._error(call, status, document, text)
        if error and (advice := _NEEDS_GRANT if _NO_SERVICE_ROLE.search(error.code) else ADVICE.get(error.code)):
            advised = f"{error.text.rstrip('.')}. {advice}"
            error = rejection(call.action, status, error.code, advised, error.request_id or "")
        if error and error.code.startswith(KEY_ERRORS):
            error.kind = "denied"
        return error


def _query_value(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")) if isinstance(value, list) else as_text(value)
