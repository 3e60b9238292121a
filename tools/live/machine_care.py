"""What a Kingsoft account shows of subscriptions, prices and health. Only the run's own machine is changed."""

from __future__ import annotations

from ansible_collections.cncloud.k8s.plugins.module_utils._core.errors import Failure
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.client.api import KceApi
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.machine.cost import quotes
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.machine.model import host_view
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.machine.subscriptions import is_subscribed, renewals
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.machine.times import moment, now

from .trial import Trial

BURN_IN_SECONDS = 3600


def examine_subscriptions(trial: Trial, api: KceApi) -> None:
    """It reads those that the account has."""
    hosts = [host for host in map(host_view, api.hosts({})) if is_subscribed(host) and host["status"] != "Recycle"]
    ended = [host for host in hosts if (end := moment(host["expires"])) and end < now(api)]
    if ended:
        locked = all(host["status"] == "Locked" for host in ended)
        trial.find("A machine whose subscription has ended", locked, f"{len(ended)} had ended.")
    if running := [host["id"] for host in hosts if host not in ended]:
        known = renewals(api, running)
        trial.find("trade knows a machine", len(known) == len(running), f"It listed {len(known)} of {len(running)}.")


def examine_price(trial: Trial, api: KceApi) -> None:
    terms = trial.settings | {"charge_type": "monthly"}
    month, year = ([each["trade_price"] for each in quotes(api, terms | {"purchase_time": n})] for n in (1, 12))
    if len(month) != 1 or len(year) != 1 or not month[0]:
        raise Failure("epc gave no single price")
    evidence = f"A year cost {year[0] / month[0]:.1f} months. Compare the amount in a plan with the console's."
    trial.find("epc's `TradePrice`", None, evidence)


def examine_health(trial: Trial) -> None:
    """Of all machines of the region, since a new one has no alarms."""
    result = trial.run("kce_epc_health_info", {})
    if result.get("failed"):
        return
    for phrase, action, part in (
        ("`DescribeXidDetails` lists", "DescribeXidDetails", "GPU errors"),
        ("`DescribeRoceEvent` and `DescribeInspections`", "DescribeRoceEvent", "RoCE links"),
        ("The status of an alarm", "DescribeInspections", "hardware alarms"),
    ):
        if action in trial.last:
            understood = not any(gap.startswith(part) for gap in result["not_checked"])
            entries = trial.last[action][1].get("TotalCount") or 0
            evidence = f"It listed {entries} entries, and the reply was {'' if understood else 'not '}understood."
            trial.find(phrase, understood and (True if entries else None), evidence)


def try_settings(trial: Trial, machine: str) -> None:
    one = {"instance_ids": [machine]}
    protected = trial.step("protect it", "kce_epc_host", one | {"delete_protection": True})
    trial.step("lift its protection", "kce_epc_host", one | {"delete_protection": False})
    if not protected.get("failed") or "accepted the change" in protected["msg"]:
        trial.find("`ModifyEpc` changes", not protected.get("failed"), "It was set and read back on a running node.")
    for host in protected.get("hosts", []):
        shown = trial.settings.get("security_group_id") in host["security_group_ids"]
        if "security_group_id" in trial.settings:
            trial.find("epc reports a node's security groups", None if shown else False, "Only one group was tried.")
    if trial.settings.get("series") == "GPU":
        repair = {"cluster": trial.settings["cluster"], "nodes": [machine], "drain": False, "burn_in": "xid"}
        tested = trial.step("test it", "kce_epc_node_repair", repair | {"wait_timeout": BURN_IN_SECONDS})
        if not tested.get("failed") or "burn-in" in tested["msg"]:
            ended = not tested.get("failed") or "failed the burn-in" in tested["msg"]
            trial.find("A burn-in test", ended, f"A test of the kind xid gave {'a' if ended else 'no'} result.")
