"""HTTP for both clouds: timeouts, retries, shared reads, and telling 'rejected' from 'unknown'."""

from __future__ import annotations

import json
import random
import re
import time
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any, TypeAlias

from ..documents import Document, as_document, as_documents, text_at
from ..engine.run import Run
from ..errors import Bug, CloudError, Failure, NoAnswer, Unreachable, Unusable, rejection
from ..libraries import loading
from ..schema.fields import Options
from .connection import allow_unverified, trusted_certificates

if TYPE_CHECKING:
    import requests

    from .transport import Transport

FIRST_BACKOFF, LONGEST_BACKOFF, LONGEST_RETRY_AFTER = 0.2, 8.0, 60.0
MOST_RESENDS = 3
SUSPICIOUS_SKEW = 300
USER_AGENT = "ansible-cncloud.k8s"

Wire: TypeAlias = "requests.PreparedRequest"


@dataclass(frozen=True)
class Call:
    action: str
    endpoint: str
    method: str = "POST"
    path: str = "/"
    query: Document = field(default_factory=dict)
    body: Any = None


def load_transport() -> type[Transport]:
    with loading("requests"):
        from .transport import Transport
    return Transport


class Client:
    """A cloud's client says how to sign a call and which rejections pass by themselves."""

    def __init__(self, run: Run, options: Options) -> None:
        if not options["validate_certs"]:
            allow_unverified()
        self.run = run
        self.retries: int = options["retries"]
        self.resends = min(self.retries, MOST_RESENDS)  # of a write that got no reply
        self.skew: float | None = None  # how far this machine's clock is ahead of the cloud's
        self._timeout = options["request_timeout"]
        self._options = options
        self._session = run.cleanup.enter_context(load_transport()())
        self._answered: set[str] = set()  # the endpoints that have answered
        self._reads: dict[str, Any] = {}
        self._epoch = run.epoch

    def sign(self, call: Call) -> Wire:
        raise NotImplementedError

    def prepare(self, method: str, url: str, headers: dict[str, str], body: bytes, auth: Any = None) -> Wire:
        return self._session.prepare(method, url, headers, body, auth)

    def throttled(self, error: CloudError) -> bool:
        raise NotImplementedError

    def retry_after(self, headers: Mapping[str, str]) -> float:
        """The seconds for which a reply asks not to be called again."""
        return 0.0

    def renew(self, error: CloudError) -> bool:
        """Whether fresh credentials were obtained in answer to this rejection."""
        return False

    def has_envelope(self, call: Call, document: Any) -> bool:
        """Whether a successful reply holds enough to act on."""
        return True

    def read(self, call: Call) -> Any:
        """The same read is made once per round of waiting, whatever its outcome."""
        if self._epoch != self.run.epoch:
            self._reads, self._epoch = {}, self.run.epoch
        key = repr(call)
        if key not in self._reads or self.run.rereading:
            try:
                self._reads[key] = self.retried(call)
            except NoAnswer as silence:
                silence.kind = "unreachable"  # a read has no outcome to be unknown
                self._reads[key] = silence
            except Failure as failure:
                self._reads[key] = failure
        if isinstance(self._reads[key], Failure):
            raise self._reads[key]
        return self._reads[key]

    def write(self, call: Call) -> Document:
        """Sent again only when it is certain that it had no effect. Otherwise raises NoAnswer."""
        if self.run.check_mode:
            raise Bug(f"Stopped {call.action} in check mode", "".join(traceback.format_stack()))
        try:
            reply = self.retried(call, repeatable=False)
        except NoAnswer:
            self.run.wrote_at = self.run.clock.now()
            raise
        self.run.wrote_at = self.run.clock.now()
        return as_document(reply)

    def keep_note(self, call: Call) -> None:
        """A write that is bookkeeping, like a file in the state folder. It is no change, and a preview skips it."""
        if not self.run.check_mode:
            self.retried(call, repeatable=False)

    def retried(self, call: Call, *, repeatable: bool = True) -> Any:
        attempt, renewed = 0, False
        while True:
            asked_pause = 0.0
            if not repeatable:
                self.run.stop_if_abandoned()
            try:
                response = self._send(call)
                asked_pause = self.retry_after(response.headers)
                document = self._interpret(call, response, repeatable)
            except CloudError as error:
                if not renewed and self.renew(error):
                    renewed = True
                    continue
                if not (asked_pause or self.throttled(error)) or self._gives_up(call, attempt, repeatable):
                    raise
            except (NoAnswer, Unreachable) as error:
                if (isinstance(error, NoAnswer) and not repeatable) or self._gives_up(call, attempt, repeatable):
                    raise
            else:
                self._answered.add(call.endpoint)
                return document
            backoff = min(LONGEST_BACKOFF, FIRST_BACKOFF * 2 ** min(attempt, 10)) * random.uniform(0.5, 1)
            self.run.clock.sleep(max(backoff, min(asked_pause, LONGEST_RETRY_AFTER)))
            attempt += 1

    def _gives_up(self, call: Call, attempt: int, is_read: bool) -> bool:
        """In a wait, an outage of a service that has answered before means "not yet", until the wait's deadline."""
        if attempt < self.retries:
            return False
        if not (is_read and call.endpoint in self._answered and self.run.clock.now() < self.run.waits_until):
            return True
        self.run.stop_if_abandoned()
        if attempt == self.retries:
            self.run.progress(f"Waiting for {call.endpoint} to answer {call.action} again")
        return False

    def _send(self, call: Call) -> requests.Response:
        request = self.sign(call)
        request.headers.update({"Accept": "application/json", "User-Agent": USER_AGENT})
        try:
            return self._session.send(
                request,
                timeout=self._timeout,
                verify=call.endpoint.startswith("http://") or trusted_certificates(self._options),
                proxies=self._proxies_for(call.endpoint),
                allow_redirects=False,
            )
        except self._session.Error as error:
            raise self._network_failure(call, error) from None

    def _proxies_for(self, endpoint: str) -> dict[str, str]:
        return self._session.proxies_for(endpoint)

    def _network_failure(self, call: Call, error: requests.RequestException) -> Failure:
        return self._session.failure(f"{call.action} at {call.endpoint}", error, self._timeout)

    def _interpret(self, call: Call, response: requests.Response, needs_body: bool) -> Any:
        status = response.status_code
        self._note_clock(response.headers.get("Date"))
        if 300 <= status < 400:
            # Whoever redirects may have acted on the request first.
            message = f"{call.action} at {call.endpoint} was redirected (HTTP {status}). Credentials never follow one."
            raise Unusable(message) if needs_body else NoAnswer(message)
        try:
            document = json.loads(response.content) if response.content.strip() or needs_body else {}
        except ValueError:
            document = None
        if document is None and not needs_body and response.content.strip() == b"null":
            document = {}
        error = self._error(call, status, document, response.text if document is None else "")
        if error is None:
            if not isinstance(document, (dict, list)):
                raise NoAnswer(f"{call.action} at {call.endpoint}: the reply (HTTP {status}) is not JSON.")
            if not self.has_envelope(call, document):
                raise NoAnswer(f"{call.action} at {call.endpoint}: the reply (HTTP {status}) holds no result.")
            return document
        if (status >= 500 or status in (200, 408)) and not self.throttled(error):
            silence = NoAnswer(f"{error}.")
            silence.code, silence.request_id = error.code, error.request_id
            raise silence
        raise error

    def _error(self, call: Call, status: int, document: Any, text: str) -> CloudError | None:
        """The services and their gateways differ in nesting and letter case, and may answer in XML."""
        parts = {key.lower(): value for key, value in as_document(document).items()}
        if status < 300 and not (call.method == "POST" and text_at(document, "Error.Code")):
            return None
        parts |= {key.lower(): value for key, value in as_document(parts.get("error")).items()}
        parts |= {tag.lower(): inner for tag, inner in re.findall(r"<(Code|Message|RequestId)>([^<]*)<", text)}
        message = text_at(parts, "message") or "the reply gives no reason"
        for reason in as_documents(parts.get("data")):  # one reply may hold several
            if text_at(reason, "message") not in message:
                message += f"; {text_at(reason, 'code')}: {text_at(reason, 'message')}"
        message = self.run.secrets.mask_quote(message)
        if self.skew and abs(self.skew) > SUSPICIOUS_SKEW:
            message += f" This machine's clock is {self.skew:+.0f} s off the cloud's, which breaks signatures."
        request_id = text_at(parts, "requestid") or text_at(parts, "request_id")
        return rejection(call.action, status, text_at(parts, "code") or "Error", message, request_id)

    def _note_clock(self, date: str | None) -> None:
        try:
            self.skew = time.time() - parsedate_to_datetime(date or "").timestamp()
        except ValueError:
            self.skew = None
