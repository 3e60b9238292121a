"""Which machines differ from the settings that change in place: renewal, delete protection, security groups."""

from __future__ import annotations

from collections.abc import Mapping

from ..._core.engine.plan import Target
from ..._core.errors import Refused
from ..._core.schema.fields import Options, Values
from ..._core.words import listed
from ..client.api import KceApi
from ..machine.subscriptions import is_subscribed, renewals

# The actions of steps, in their order, each with the options that it applies.
RENEW, PROTECT, SECURE, LABEL, TEST = (
    "SetRenewal",
    "ModifyEpc",
    "ModifySecurityGroup",
    "LabelPlace",
    "CreateInspectHost",
)
OPTIONS = {
    RENEW: ("auto_renew", "auto_renew_period"),
    PROTECT: ("delete_protection",),
    SECURE: ("security_group_ids",),
    LABEL: ("topology_labels",),
    TEST: ("burn_in",),
}

Differing = dict[str, "Values | None"]  # what each machine has instead. None if the cloud does not say


def declared(wanted: Options) -> dict[str, Values]:
    """The settings that are given, by action."""
    found = {action: {name: wanted[name] for name in names if name in wanted} for action, names in OPTIONS.items()}
    if not wanted.get("auto_renew"):
        found[RENEW].pop("auto_renew_period", None)
    if "kubeconfig" not in wanted:
        del found[LABEL]
    return {action: settings for action, settings in found.items() if settings}


def differing(api: KceApi, settings: Values, machines: Mapping[str, Values]) -> Differing:
    """`settings` are those of one action. A machine that is billed by the day has no renewal."""
    live: Mapping[str, Values | None] = machines
    if "auto_renew" in settings:
        subscribed = [key for key, machine in machines.items() if is_subscribed(machine) or not machine["charge_type"]]
        live = dict.fromkeys(subscribed) | renewals(api, subscribed)
    elif "security_group_ids" in settings:
        live = {key: machine if machine["network_interface_id"] else None for key, machine in machines.items()}
    return {
        key: values and {name: values[name] for name in settings}
        for key, values in live.items()
        if values is None or not all(_same(values[name], value) for name, value in settings.items())
    }


def known_differences(api: KceApi, settings: Values, machines: Mapping[str, Values], of: Target) -> dict[str, Values]:
    """Refuses what could not be read back."""
    found = differing(api, settings, machines)
    if unknown := [key for key, values in found.items() if values is None]:
        name = next(iter(settings))
        raise Refused(
            f"{of}: Kingsoft does not report the {name} of {listed(unknown)}, so it could not be read back. "
            f"Set it in the console, and leave {name} out."
        )
    return {key: values for key, values in found.items() if values}


def _same(live: object, wanted: object) -> bool:
    return set(live) == set(wanted) if isinstance(live, list) and isinstance(wanted, list) else live == wanted
