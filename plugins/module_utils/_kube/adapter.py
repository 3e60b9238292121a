"""The libraries that reach an API server. Importing them takes a second, so only a task with a kubeconfig does.

The official client only loads the credentials. Its versions differ too much in how they send a request.
"""

from __future__ import annotations

import os
import ssl
import tempfile
from pathlib import Path
from typing import Any

from kubernetes.client import Configuration
from kubernetes.config import kube_config
from kubernetes.config.config_exception import ConfigException
from requests.adapters import HTTPAdapter
from urllib3._collections import HTTPHeaderDict

from .._core.documents import Document, text_at
from .._core.errors import Refused

IN_MEMORY = "/dev/shm"


class Adapter(HTTPAdapter):
    """Sends as the kubeconfig's user, and trusts only what the kubeconfig trusts."""

    def __init__(self, cluster: Document, user: Document, folder: Path, headers: list[tuple[str, str]]) -> None:
        tls, self.authorization = _load(cluster, user, folder)
        self.verifies = tls.verify_mode != ssl.CERT_NONE
        self._headers = [*headers, ("Authorization", self.authorization)] if self.authorization else headers
        self._tls: Document = {"ssl_context": tls}
        if name := text_at(cluster, "tls-server-name"):
            self._tls["server_hostname"] = name
        super().__init__()

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, _tls = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, self._tls if host["scheme"] == "https" else {}

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        """requests would add the public authorities here."""

    def send(self, request: Any, *arguments: Any, **options: Any) -> Any:
        request.headers = HTTPHeaderDict(request.headers)  # unlike that of requests, it can repeat a header
        request.headers.extend(self._headers)
        return super().send(request, *arguments, **options)


def _load(cluster: Document, user: Document, folder: Path) -> tuple[ssl.SSLContext, str]:
    document = {
        "current-context": "only",
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": cluster}],
        "users": [{"name": "only", "user": user}],
    }
    settings: Any = Configuration()
    library: Any = kube_config  # it has no annotations
    # The library writes keys to files, and ssl reads only files. They are deleted at once, and on Linux reach no disk.
    place = IN_MEMORY if os.access(IN_MEMORY, os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="cncloud-", dir=place) as scratch:
        try:
            loader = library.KubeConfigLoader(document, config_base_path=str(folder), temp_file_path=scratch)
            loader.load_and_set(settings)
            return _tls_context(settings), next(iter(settings.api_key.values()), "")
        except (ConfigException, OSError, ValueError, TypeError, AttributeError) as error:
            raise Refused(f"kubeconfig: cannot be used: {error}") from None
        finally:
            library._cleanup_temp_files()  # or older versions would hand the next load a file that is gone


def _tls_context(settings: Any) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # the authority may be an intermediate one
    context.check_hostname = False  # urllib3 then checks the name. Its version 1 cannot leave an address to Python
    if not settings.verify_ssl:
        context.verify_mode = ssl.CERT_NONE
    elif settings.ssl_ca_cert:
        context.load_verify_locations(settings.ssl_ca_cert)
    elif settings.host.startswith("https://"):
        context.load_default_certs()
    if settings.cert_file:
        context.load_cert_chain(settings.cert_file, settings.key_file, password="")  # never ask on the terminal
    return context
