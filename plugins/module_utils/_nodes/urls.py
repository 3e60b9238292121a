"""Asking the user's health URLs. They get no credential but their own, and no message holds a secret part of one."""

from __future__ import annotations

from .._core.engine.run import Run
from .._core.http.client import USER_AGENT, load_transport
from .._core.http.connection import trusted_certificates
from .._core.schema.fields import Options
from .fields import shown_url

LONGEST_REPLY_SECONDS = 10.0


def fault_of(run: Run, options: Options, sealed_url: str) -> str:
    """Why the URL does not count as healthy. Empty if it does."""
    url = run.secrets.reveal(sealed_url)
    timeout = min(options["request_timeout"], LONGEST_REPLY_SECONDS)
    with load_transport()() as session:
        try:
            with session.get(
                url,
                headers={"User-Agent": USER_AGENT},
                timeout=timeout,
                verify=trusted_certificates(options),
                proxies=session.proxies_for(url),
                stream=True,
            ) as reply:
                fault = "" if 200 <= reply.status_code < 300 else f"answers HTTP {reply.status_code}"
        except (session.Error, ValueError) as error:  # its text quotes the URL
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            fault = "has a certificate that is not trusted (see ca_path)" if untrusted else "does not answer"
            fault += "" if untrusted else f" ({type(error).__name__})"
    return fault and f"the health URL {shown_url(url)} {fault}"
