"""The arguments that give another of our playbooks the variables of this one, for advice that can be pasted."""

from __future__ import annotations

import shlex

from ansible import context
from ansible.constants import config
from ansible.parsing.splitter import parse_kv

from ..module_utils._core.documents import Document

# Of the variables on the command line, these say where things are. Any other may hold a secret.
_PASSED_ON = ("cncloud_vars_file", "epc_cluster", "epc_region", "epc_kubeconfig", "ack_region")
_OF_THIS_RUN = ("status_", "fleet_", "epc_fail_on_drift")


def typed_names() -> set[str]:
    """Of the variables that were given as -e NAME=VALUE, and so are meant for this very run."""
    extras = context.CLIARGS.get("extra_vars") or ()
    return {name for extra in extras if not extra.startswith(("@", "{")) for name in parse_kv(extra)}


def same_variables(task_vars: Document, *, for_a_fleet: bool) -> str:
    """Empty if they cannot be given again as they are. A fleet adds each host's name itself."""
    given, words = context.CLIARGS, []
    for extra in given.get("extra_vars") or ():
        if extra.startswith("@"):
            words += ["-e", extra]
            continue
        for name, value in parse_kv(extra).items():
            if name in _PASSED_ON and len(value.split()) == 1:
                words += ["-e", f"{name}={value}"]
            elif name == "fleet_connection" or not name.startswith(_OF_THIS_RUN):
                return ""
    sources = list(task_vars.get("ansible_inventory_sources", ()))
    if for_a_fleet or sources != list(config.get_config_value("DEFAULT_HOST_LIST")):
        words += [word for source in sources for word in ("-i", source)]
    if task_vars["inventory_hostname"] != "localhost" and not for_a_fleet:
        words += ["-l", task_vars["inventory_hostname"]]
    vault = ["--ask-vault-pass"] if given.get("ask_vault_pass") else []
    vault += [f"--vault-id={each}" for each in given.get("vault_ids") or ()]
    vault += [f"--vault-password-file={each}" for each in given.get("vault_password_files") or ()]
    return shlex.join([*words, *vault]) if words else ""
