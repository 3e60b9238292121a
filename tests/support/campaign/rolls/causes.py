"""Why a run without faults may be red. The message must name the cause, and the sandbox must show it.

Each function gives None unless both are so. Otherwise it ends the cause, and gives the options that this takes.
"""

import re

from .group import HARDWARE, SOFTWARE


def sold_out(judge, message):
    site, options = judge.site, judge.course.options
    if re.search(r"sold out|in stock|is left in", message) and site.is_sold_out(options):
        site.sell_out(options, sold_out=False)
        return {}
    return None


def _shop(site):
    """The workload, and its number of Ready pods."""
    server = site.kubernetes()
    pods = [pod for pod in server.pods.values() if "deletionTimestamp" not in pod["metadata"]]
    return server.workloads["shop"], sum(pod["status"]["conditions"][0]["status"] == "True" for pod in pods)


def _mend_the_shop(site):
    server = site.kubernetes()
    server.budgets.clear()
    server.workloads["shop"].min_available = server.workloads["shop"].fails_on_image = None
    return {}


def disruption_budget(judge, message):
    """It allows no eviction, or the only node that could take the pods is the one that is drained."""
    site, (shop, ready) = judge.site, _shop(judge.site)
    tight = shop.min_available and (ready <= shop.min_available or len(site.ready()) == 1)
    return _mend_the_shop(site) if tight and re.search(r"budget.* (default/)?shop", message) else None


def broken_workload(judge, message):
    shop, ready = _shop(judge.site)
    broken = shop.fails_on_image and ready < shop.replicas
    return _mend_the_shop(judge.site) if broken and re.search(r"have not come back.*shop", message) else None


def node_down(judge, message):
    site = judge.site
    named = [machine for machine in site.members() - site.ready() if machine in message]
    if not (named and re.search(r"must stay in service|nodes? (is|are) Ready|, which is | is Error", message)):
        return None
    for machine in named:
        site.set_health(machine, up=True)
    return {}


def shrink_needs_force(judge, message):
    course = judge.course
    too_many = len(judge.site.members()) > course.least
    if "Set force: true" in message and too_many and not course.options["force"]:
        return {"force": True}
    return None


def subscription_needs_force(judge, message):
    named = [machine for machine in judge.site.members() if machine in message]
    paid_twice = judge.site.kind == "subscription" and named and "You would pay for" in message
    return {"force": True} if paid_twice and not judge.course.options["force"] else None


def needs_max_surge(judge, message):
    options = judge.course.options
    named = [name for names in judge.outdated().values() for name in names & HARDWARE if name in message]
    if named and "rollout.max_surge" in message and not judge.site.pace(options, judge.course.most).surge:
        return {"rollout": {"max_surge": 1, "max_unavailable": 1}}
    return None


def needs_max_unavailable(judge, message):
    options = judge.course.options
    own = [
        machine
        for machine, names in judge.outdated().items()
        if names & SOFTWARE and machine in options.get("instance_ids", ())
    ]
    if own and "set rollout.max_unavailable" in message and not judge.site.pace(options, judge.course.most).unavailable:
        return {"rollout": options["rollout"] | {"max_unavailable": 1}}
    return None


def stray_machine(judge, message):
    """Someone took it out of the cluster. It bears the group's name still, or epc answers an order with it."""
    strays = [machine for machine, task in judge.removed_by.items() if not task and machine in message]
    words = "If that machine has been released" if judge.site.released().intersection(strays) else "bear its name"
    if strays and words in message:
        return {"ignore_instance_ids": [*judge.course.options.get("ignore_instance_ids", ()), *strays]}
    return None


def subscription_cannot_shrink(judge, message):
    site, course = judge.site, judge.course
    if "leave only when named" in message and site.kind == "subscription" and len(site.members()) > course.least:
        return {"desired_size": len(site.members())}
    return None


def order_not_filled(judge, message):
    """Only the user can tell an order that was refused from one that is late."""
    named = [order for order in judge.site.short_orders() if order in message] if judge.site.cloud == "kce" else []
    return {"forget_order": named[0]} if named else None


def failed_node(judge, message):
    named = [machine for machine in judge.site.failed() if machine in message]
    consent = {"force": True, "delete_instances": True}
    return consent | {"replace": named} if named and "List it in replace" in message else None


def not_released(judge, message):
    site = judge.site
    billing = [machine for machine in site.bought() - site.released() - site.ready() if machine in message]
    if not (billing and "has not released" in message):
        return None
    for machine in billing:
        site.release(machine)
    return {}


CAUSES = (
    failed_node,
    not_released,
    order_not_filled,
    subscription_cannot_shrink,
    stray_machine,
    sold_out,
    disruption_budget,
    broken_workload,
    node_down,
    shrink_needs_force,
    subscription_needs_force,
    needs_max_surge,
    needs_max_unavailable,
)
