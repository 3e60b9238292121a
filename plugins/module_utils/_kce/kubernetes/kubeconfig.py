"""From the option `kubeconfig` to a client of the official library."""

from __future__ import annotations

import os
import ssl
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..._core.documents import Document, as_document, as_documents, dig, text_at
from ..._core.engine.run import Run
from ..._core.errors import Refused
from ..._core.http.connection import allow_unverified, is_loopback
from ..._core.libraries import loading
from .fields import LONGEST_KUBECONFIG

if TYPE_CHECKING:
    from kubernetes.client import ApiClient

LONGEST_PATH = 255  # what is longer may be a kubeconfig in base64, and is not quoted
_SECRETS = (
    "token",
    "password",
    "client-key-data",
    "auth-provider.config.access-token",
    "auth-provider.config.id-token",
    "auth-provider.config.refresh-token",
    "auth-provider.config.client-secret",
)


@loading("kubernetes")  # all of it, since the library has one list of its key files for all threads
def open_client(run: Run, kubeconfig: str | Document) -> ApiClient:
    # Imported here because it takes about a second, which only tasks with a kubeconfig should pay.
    from kubernetes.client import ApiClient, Configuration
    from kubernetes.config import kube_config
    from kubernetes.config.config_exception import ConfigException

    document, base_folder = _read(kubeconfig)
    for entry in as_documents(document.get("users")):
        run.hide(*(text_at(entry.get("user"), path) for path in _SECRETS))
    _check(document)
    settings: Any = Configuration()
    library: Any = kube_config  # it has no annotations
    # The library writes keys to files. They are read into memory at once, so a killed task leaves none.
    with tempfile.TemporaryDirectory(prefix="cncloud-") as folder:
        try:
            loader = library.KubeConfigLoader(document, config_base_path=base_folder, temp_file_path=folder)
            loader.load_and_set(settings)
            tls = _tls_context(settings)
        except (ConfigException, OSError, ValueError, TypeError, AttributeError) as error:
            raise Refused(f"kubeconfig: cannot be used: {error}") from None
        finally:
            library._cleanup_temp_files()  # or older versions would hand the next load a file that is gone
    run.hide(*(header.partition(" ")[2] for header in settings.api_key.values()))
    settings.ssl_ca_cert = settings.cert_file = settings.key_file = None
    if not settings.verify_ssl:
        allow_unverified()
    settings.retries = False  # also keeps credentials from following a redirect
    if is_loopback(settings.host) and not is_loopback(settings.proxy or ""):
        settings.proxy = None
    client = ApiClient(settings)
    pools = client.rest_client.pool_manager
    pools.connection_pool_kw.update(ssl_context=tls, ca_certs=None)
    run.cleanup.callback(pools.clear)
    return client


def _read(kubeconfig: str | Document) -> tuple[Document, str]:
    """The kubeconfig, and the folder from which its relative paths start."""
    if isinstance(kubeconfig, dict):
        return kubeconfig, os.getcwd()
    text = kubeconfig.strip()
    if "\n" in text or "{" in text or ": " in text:
        return _parsed(kubeconfig), os.getcwd()
    path = Path(os.path.expanduser(text))
    try:
        with path.open("rb") as file:
            content = file.read(LONGEST_KUBECONFIG + 1)
    except (OSError, ValueError) as error:
        if len(text) > LONGEST_PATH:
            raise Refused("kubeconfig: is neither a path nor YAML. If it is base64, decode it first.") from None
        raise Refused(f"kubeconfig: could not read {text!r}: {getattr(error, 'strerror', error)}.") from None
    if len(content) > LONGEST_KUBECONFIG:
        raise Refused(f"kubeconfig: {text!r} is too long. It must be at most {LONGEST_KUBECONFIG} bytes.")
    return _parsed(content), str(path.absolute().parent)


def _parsed(content: str | bytes) -> Document:
    import yaml  # comes with the library `kubernetes`

    try:
        return as_document(yaml.safe_load(content))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        # YAML's own message quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        place = f" (line {mark.line + 1})" if mark else ""
        raise Refused(f"kubeconfig: is not valid YAML{place}. Content must keep its line breaks.") from None


def _check(document: Document) -> None:
    """Without a server the library would fall back to localhost."""
    contexts = {text_at(entry, "name"): entry for entry in as_documents(document.get("contexts"))}
    if not contexts:
        raise Refused("kubeconfig: holds no contexts, so it is no kubeconfig. Download one from Kingsoft's console.")
    current = contexts.get(text_at(document, "current-context"))
    if current is None:
        raise Refused(f"kubeconfig: its current-context must be one of: {', '.join(contexts)}.")
    clusters = {text_at(entry, "name"): entry for entry in as_documents(document.get("clusters"))}
    server = text_at(clusters.get(dig(current, "context.cluster")), "cluster.server")
    if not server.startswith(("https://", "http://")):
        raise Refused("kubeconfig: the cluster of its current context needs a server that starts with https://.")


def _tls_context(settings: Any) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not settings.verify_ssl:
        context.check_hostname = False
    elif settings.ssl_ca_cert:
        context.load_verify_locations(settings.ssl_ca_cert)
    elif settings.host.startswith("https://"):
        context.load_default_certs()
    if settings.cert_file:
        context.load_cert_chain(settings.cert_file, settings.key_file, password="")  # never ask on the terminal
    return context
