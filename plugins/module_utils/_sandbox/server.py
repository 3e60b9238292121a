"""The sandbox on loopback ports, one for each of Alibaba's services, one for Kingsoft and one for Kubernetes."""

from __future__ import annotations

import contextlib
import json
import os
import secrets
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from .ack.state import REGION as ACK_REGION
from .clouds import SERVICES, Clouds, Reply
from .kce.cloud import REGION as KINGSOFT_REGION
from .world import Json, Request

CONTROL_PATH, STOP_PATH, TOKEN_HEADER = "/_sandbox/control", "/_sandbox/stop", "x-sandbox-token"
STATE_FILE = "sandbox.json"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def _serve(self) -> None:
        url, sandbox = urlsplit(self.path), self.server.sandbox
        headers = {name.lower(): value for name, value in self.headers.items()}
        raw = self.rfile.read(int(headers.get("content-length") or 0))
        if url.path in (CONTROL_PATH, STOP_PATH):
            self._send(sandbox.control(headers.get(TOKEN_HEADER, ""), raw))
            if url.path == STOP_PATH and headers.get(TOKEN_HEADER) == sandbox.token:
                sandbox.stopping.set()
        else:
            query = dict(parse_qsl(url.query, keep_blank_values=True))
            time.sleep(sandbox.clouds.world.settings.latency)
            self._send(sandbox.clouds.handle(Request(self.server.service, self.command, url.path, query, headers, raw)))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _send(self, reply: Reply | None) -> None:
        self.close_connection = self.close_connection or reply is None or reply.cut_short
        if reply is not None:
            time.sleep(reply.delay)
            head = (
                f"HTTP/1.1 {reply.status} Sandbox\r\nDate: {reply.date}\r\n"
                f"Content-Type: {reply.content_type}\r\nContent-Length: {len(reply.body)}\r\n\r\n"
            )
            self.wfile.write(head.encode() + (reply.body[: len(reply.body) // 2] if reply.cut_short else reply.body))

    def log_message(self, *_arguments: Any) -> None:
        pass


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, sandbox: Sandbox, service: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.sandbox, self.service = sandbox, service
        self.connections = 0

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self.connections += 1
        return True

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):  # a client that gave up is no error of ours
            super().handle_error(request, client_address)


class Sandbox:
    def __init__(self, clouds: Clouds | None, tls: ssl.SSLContext | None = None) -> None:
        self.token, self.stopping = secrets.token_hex(16), threading.Event()
        self.listeners = {service: _Listener(self, service) for service in SERVICES}
        self._scheme = "https" if tls else "http"
        for listener in self.listeners.values():
            if tls:
                listener.socket = tls.wrap_socket(listener.socket, server_side=True)
            threading.Thread(target=listener.serve_forever, args=(0.1,), daemon=True).start()
        self._kubernetes_url = f"{self._scheme}://127.0.0.1:{self.listeners['kubernetes'].server_port}"
        if clouds:
            self.clouds = clouds

    @property
    def clouds(self) -> Clouds:
        return self._clouds

    @clouds.setter
    def clouds(self, clouds: Clouds) -> None:
        self._clouds, clouds.world.kubernetes_url = clouds, self._kubernetes_url

    @property
    def env(self) -> dict[str, str]:
        urls = {
            service: f"{self._scheme}://127.0.0.1:{listener.server_port}"
            for service, listener in self.listeners.items()
        }
        alibaba, kingsoft = self.clouds.ack.account, self.clouds.kingsoft.account
        return {
            "ALIBABA_CLOUD_ACCESS_KEY_ID": alibaba.access_key,
            "ALIBABA_CLOUD_ACCESS_KEY_SECRET": alibaba.secret_key,
            "ALIBABA_CLOUD_REGION": ACK_REGION,
            "ALIBABA_CLOUD_CS_ENDPOINT": urls["cs"],
            "ALIBABA_CLOUD_ECS_ENDPOINT": urls["ecs"],
            "ALIBABA_CLOUD_VPC_ENDPOINT": urls["vpc"],
            "ALIBABA_CLOUD_ESS_ENDPOINT": urls["ess"],
            "ALIBABA_CLOUD_RAM_ENDPOINT": urls["ram"],
            "ALIBABA_CLOUD_SLB_ENDPOINT": urls["slb"],
            "ALIBABA_CLOUD_NLB_ENDPOINT": urls["nlb"],
            "ALIBABA_CLOUD_ALB_ENDPOINT": urls["alb"],
            "ALIBABA_CLOUD_STS_ENDPOINT": urls["sts"],
            "KSYUN_ACCESS_KEY": kingsoft.access_key,
            "KSYUN_SECRET_KEY": kingsoft.secret_key,
            "KSYUN_REGION": KINGSOFT_REGION,
            "KSYUN_KCE_ENDPOINT": urls["kingsoft"],
            "KSYUN_EPC_ENDPOINT": urls["kingsoft"],
            "KSYUN_VPC_ENDPOINT": urls["kingsoft"],
            "KSYUN_IAM_ENDPOINT": urls["kingsoft"],
            "KSYUN_TAG_ENDPOINT": urls["kingsoft"],
            "KSYUN_TRADE_ENDPOINT": urls["kingsoft"],
        }

    @property
    def kubeconfigs(self) -> Json:
        return self.clouds.kubernetes.kubeconfigs(self._kubernetes_url)

    def control(self, token: str, raw: bytes) -> Reply:
        if token != self.token:
            return Reply(403, b"{}", "")
        try:
            answer = self.clouds.control(json.loads(raw)) | {"kubeconfigs": self.kubeconfigs}
            return Reply(200, json.dumps(answer).encode(), "")
        except LookupError as error:
            return Reply(200, json.dumps({"error": str(error)}).encode(), "")

    def close(self) -> None:
        for listener in self.listeners.values():
            listener.shutdown()
            listener.server_close()


def serve(folder: str) -> None:
    """Runs until it is told to stop, or its state file is gone or another's, so that none is left behind."""
    sandbox, state = Sandbox(Clouds()), Path(folder) / STATE_FILE
    text = json.dumps({"token": sandbox.token, "env": sandbox.env})
    draft = state.with_suffix(".tmp")
    draft.touch(mode=0o600)
    draft.write_text(text)
    draft.replace(state)
    with contextlib.suppress(OSError):
        while not sandbox.stopping.wait(1) and state.read_text() == text:
            pass
    os._exit(0)
