"""The options that say how to reach a cloud, as far as both clouds share them."""

from __future__ import annotations

import ipaddress
import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ..errors import Refused
from ..schema.fields import Field, Kind, Options
from ..schema.scalars import BOOL, Credential, Int, Path, Seconds, Text, typed_text


@dataclass(frozen=True, eq=False, repr=False)
class Setting(Field):
    """An option that falls back to environment variables; the first that is set counts."""

    env: tuple[str, ...] = ()

    def value(self, options: Options) -> Any:
        if self.name in options:
            return options[self.name]
        variable = next((name for name in self.env if os.environ.get(name, "").strip()), None)
        return self.kind.parse(os.environ[variable], variable) if variable else None


class Region(Text):
    def parse(self, value: Any, where: str) -> str:
        return super().parse(typed_text(value, where).lower(), where)


REGION = Region(r"[a-z][a-z0-9-]{1,62}", "a region ID such as cn-hangzhou or cn-beijing-6")


class Endpoint(Kind):
    def parse(self, value: Any, where: str) -> str:
        text = typed_text(value, where).strip().rstrip("/").lower()
        url = text if "://" in text else f"https://{text}"
        found = re.fullmatch(r"https?://([a-z0-9_-]+(\.[a-z0-9_-]+)*\.?|\[[0-9a-f:]+\])(:(\d{1,5}))?", url)
        if not found or int(found[4] or 0) > 65535:
            raise Refused(f"{where} is not allowed. It must be HOST or https://HOST:PORT, with no user, path or query.")
        return url


CA_PATH = Setting(
    "ca_path",
    Path(),
    "A file or folder of CA certificates to trust in place of the usual ones.",
    env=("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"),
)
TRANSPORT = (
    Field("validate_certs", BOOL, "Whether to verify the endpoint's TLS certificate.", default=True),
    CA_PATH,
    Field("allow_http", BOOL, "Whether an endpoint other than loopback may use plain HTTP.", default=False),
    Field("request_timeout", Seconds(0.1, 3600), "Seconds to wait for the reply to one request.", default=60.0),
    Field("retries", Int(0, 30), "How often a read or a throttled request is tried again.", default=8),
)


def key_settings(access: tuple[str, ...], secret: tuple[str, ...], token: tuple[str, ...]) -> tuple[Setting, ...]:
    return (
        Setting("access_key", Credential(), "The access key's ID.", env=access),
        Setting("secret_key", Credential(), "The access key's secret.", env=secret),
        Setting("security_token", Credential(), "The STS token that goes with a temporary key.", env=token),
    )


@dataclass(frozen=True, repr=False)
class Keys:
    access_key: str
    secret_key: str
    security_token: str | None = None


def static_keys(settings: Sequence[Setting], options: Options) -> Keys | None:
    access, secret, token = settings
    access_key, secret_key = access.value(options), secret.value(options)
    if not (access_key or secret_key):
        return None
    if not (access_key and secret_key):
        missing = secret if access_key else access
        raise Refused(f"Half of a key is given: set {missing.name} or {missing.env[0]} too.")
    # A token in the environment belongs to the key in the environment.
    return Keys(access_key, secret_key, options.get(token.name) if access.name in options else token.value(options))


def region_of(setting: Setting, options: Options) -> str:
    if region := setting.value(options):
        return str(region)
    raise Refused(f"No region is given: set the option region or {setting.env[0]}.")


def is_loopback(url: str) -> bool:
    host = urlsplit(url if "://" in url else f"//{url}").hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def checked_endpoint(url: str, options: Options) -> str:
    if url.startswith("http://") and not is_loopback(url) and not options["allow_http"]:
        raise Refused(
            f"The endpoint {url} uses plain HTTP, which exposes passwords and tokens. "
            "Use https://, or set allow_http: true."
        )
    return url


def allow_unverified() -> None:
    """For a user who turned the check of certificates off. Doing this around each call would be unsafe in threads."""
    warnings.filterwarnings("ignore", "Unverified HTTPS request")


def trusted_certificates(options: Options) -> bool | str:
    """What requests takes as `verify`."""
    if not options["validate_certs"]:
        return False
    path = CA_PATH.value(options)
    if path and not os.path.exists(path):
        raise Refused(f"ca_path: {path!r} does not exist. It must be a file or folder of CA certificates.")
    return path or True
