"""From the option `kubeconfig` to a server, and a way to be let in there."""

from __future__ import annotations

import importlib.util
import os
from pathlib import Path
from typing import TYPE_CHECKING

from .._core.documents import Document, as_document, as_documents, text_at
from .._core.engine.run import Run
from .._core.errors import Refused
from .._core.http.connection import allow_unverified
from .._core.libraries import loading
from .fields import LONGEST_KUBECONFIG
from .login import impersonation, resolved

if TYPE_CHECKING:
    from .adapter import Adapter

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


class Context:
    """The current context of a kubeconfig."""

    def __init__(self, run: Run, kubeconfig: str | Document) -> None:
        document, folder = _read(kubeconfig)
        self._run, self._folder = run, Path(folder)
        for entry in as_documents(document.get("users")):
            self._hide(as_document(entry.get("user")))
        self._cluster, self._user = _current(document)
        self.server = text_at(self._cluster, "server").rstrip("/")
        self.proxy = _proxy(text_at(self._cluster, "proxy-url"))

    @property
    def renewable(self) -> bool:
        """Whether another login may give other credentials."""
        return any(self._user.get(name) for name in ("exec", "tokenFile", "auth-provider", "client-certificate"))

    def log_in(self, timeout: float) -> Adapter:
        user = resolved(self._user, self._cluster, self._folder, timeout)
        self._hide(user)
        with loading("kubernetes"):  # all of it, since the library has one list of its key files for all threads
            from .adapter import Adapter

            adapter = Adapter(self._cluster, user, self._folder, impersonation(user))
        self._run.hide(adapter.authorization.partition(" ")[2])
        if not (adapter.authorization.isascii() and adapter.authorization.isprintable()):
            raise Refused("kubeconfig: its token is not one line of plain text.")
        if not adapter.verifies:
            allow_unverified()
        return adapter

    def _hide(self, user: Document) -> None:
        self._run.hide(*(text_at(user, path) for path in _SECRETS))


def self_contained(text: str) -> tuple[Document, str]:
    """A kubeconfig that a cloud sent, and its server. Whatever would read a file or run a program is left out."""
    cluster, user = _current(_parsed(text))
    entries = {
        "cluster": {name: cluster[name] for name in ("server", "certificate-authority-data") if name in cluster},
        "user": {name: user[name] for name in ("client-certificate-data", "client-key-data", "token") if name in user},
        "context": {"cluster": "only", "user": "only"},
    }
    document: Document = {f"{kind}s": [{"name": "only", kind: entry}] for kind, entry in entries.items()}
    return document | {"current-context": "only"}, text_at(cluster, "server")


def _proxy(url: str) -> str:
    if url.startswith("socks") and not importlib.util.find_spec("socks"):
        raise Refused("kubeconfig: its proxy-url is a SOCKS proxy. For that, run: pip install PySocks")
    return url.replace("socks5://", "socks5h://")  # as with kubectl, the proxy looks up the name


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
    with loading("PyYAML"):
        from .._core.yaml_adapter import from_yaml
    try:
        return as_document(from_yaml(content))
    except ValueError as error:
        raise Refused(f"kubeconfig: {error}. Content must keep its line breaks.") from None


def _current(document: Document) -> tuple[Document, Document]:
    """The cluster and the user."""

    def by_name(kind: str) -> dict[str, Document]:
        return {
            text_at(entry, "name"): as_document(entry.get(kind)) for entry in as_documents(document.get(f"{kind}s"))
        }

    contexts = by_name("context")
    if not contexts:
        raise Refused("kubeconfig: holds no contexts, so it is no kubeconfig. Download one from the cloud's console.")
    current = contexts.get(text_at(document, "current-context"))
    if current is None:
        raise Refused(f"kubeconfig: its current-context must be one of: {', '.join(contexts)}.")
    cluster = by_name("cluster").get(text_at(current, "cluster"), {})
    if not text_at(cluster, "server").startswith(("https://", "http://")):
        raise Refused("kubeconfig: the cluster of its current context needs a server that starts with https://.")
    return cluster, by_name("user").get(text_at(current, "user"), {})
