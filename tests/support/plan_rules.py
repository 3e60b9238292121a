"""What must hold of every plan, whether a planner's story or a task in any test has made it."""

import functools
import inspect
import re
import typing

from pydantic import ConfigDict, TypeAdapter

from .collection import internal

STRICT = ConfigDict(strict=True, extra="forbid")
PLANS = TypeAdapter(list[internal("_core.engine.plan").Plan], config=STRICT)
ACK_CALLS = internal("_ack.client.api").ROUTES.keys()
KINGSOFT_CALLS = {"AddEpcNodes", "DeleteNode", "CreateEpc", "ModifyEpc", "StartEpc", "StopEpc", "DeleteEpc"}
KINGSOFT_CALLS |= {"SetRenewal", "ModifySecurityGroup", "CreateInspectHost", "LabelPlace"}
KUBERNETES_CALLS = {"Drain", "Cordon", "Uncordon", "SetSchedulable", "Relabel"}  # each reads its own effect back
READ_ONLY = {"RunClusterCheck", "Wait", "OpenNote", "CloseNote", "ForgetNote"}
READ_ONLY |= {"NoteNames", "NoteOrder", "NoteParked", "NoteRepaired"}
NEVER_REPEATED = ("CreateEpc", "AddEpcNodes", "DeployPolicyInstance")
# The calls that lose a machine, where the plan has a loss.
LOSING = (
    *("RemoveNodePoolNodes", "DeleteClusterNodepool", "DeleteCluster", "AttachInstancesToNodePool"),
    *("UpgradeClusterNodepool", "DeleteNode", "DeleteEpc", "StopEpc"),
)
READ_BACK_LATER = ("CreateEpc", "DeleteNode", "DeleteEpc")  # once for all machines, if the task waits
# What takes a cloud minutes. To look only once would fail a sound run.
SLOW = {"minimum", "recovered", "ready", "healthy", "running", "installed", "stopped", "steady", "at_rest", "node_runs"}
STATES = {*internal("_ack.resource").Resource.UNDER_WAY, "Starting", "Running", "Stopping", "Stopped"}
# By the kind of target.
DRIVERS = {
    "cluster": "_ack.cluster.driver.ClusterDriver",
    "node pool": "_ack.pool.driver.PoolDriver _ack.repair.driver.RepairDriver",
    "the nodes of pool": "_ack.upgrade.driver.UpgradeDriver",
    "add-on": "_ack.addon.driver.AddonDriver",
    "autoscaler": "_ack.autoscaler.driver.AutoscalerDriver",
    "policy": "_ack.policy.driver.PolicyDriver",
    "access": "_ack.access.driver.AccessDriver",
    "group": "_kce.group.driver.nodes.NodeDriver",
    "machines": "_kce.group.driver.nodes.NodeDriver",
    "machines of group": "_kce.group.driver.machines.GroupMachineDriver",
    "machines of machines": "_kce.group.driver.machines.GroupMachineDriver",
    "nodes of group": "_kce.roll.driver.RollDriver _kce.repair.driver.RepairDriver",
    "nodes of machines": "_kce.roll.driver.RollDriver _kce.repair.driver.RepairDriver",
    "machine": "_kce.machine.driver.HostDriver _kce.repair.driver.RepairDriver",
    **{f"care of {kind}": "_kce.care.driver.NodeCareDriver" for kind in ("group", "machines", "machine")},
    "Kubernetes": "_kce.group.driver.kubernetes.GroupKubeDriver",
    "nodes": "",
    "task": "_ack.steering.driver.SteeringDriver",
    "file": "",
    "sandbox": "",
}


def check_plan(plan, as_json):
    PLANS.validate_json(f"[{as_json}]")
    assert plan.target.kind in DRIVERS
    _check_words(plan)
    losses = [fate for fate in plan.fates if fate.is_loss]
    assert all(fate.count == 1 or (fate.count > 1 and not fate.machine) for fate in plan.fates)
    for step in (each for each in plan.steps if each.lanes):
        _check_conditions(step, plan.target.kind)
    for step in plan.calls:
        _check_call(step)
        _check_conditions(step, (step.target or plan.target).kind)
        assert step.before or not (losses and step.action in LOSING), f"{step.action} checks nothing first"
        assert losses or step.action not in ("RemoveNodePoolNodes", "DeleteNode", "DeleteEpc"), "a loss has no fate"


def _check_words(plan):
    """The plan's text puts these together, so each must have the form that its place needs."""
    sentences = [plan.cause, plan.advice, *plan.warnings, *plan.notes, *(step.leaves for step in plan.steps)]
    phrases = [*(each.effect for each in plan.changes), *(fate.note for fate in plan.fates)]
    summaries = [step.summary for step in (*plan.steps, *plan.calls)]
    assert all(summaries)
    assert not [each for each in filter(None, sentences) if not each.endswith((".", "?", "'"))]  # or in a command
    assert not [each for each in filter(None, phrases + summaries) if not each[0].islower() or each.endswith(".")]
    assert not [each for each in (*sentences, *phrases, *summaries, str(plan.target)) if re.search(r"\bNone\b", each)]


def _check_call(step):
    action = step.action
    assert action in ACK_CALLS or action in KINGSOFT_CALLS | KUBERNETES_CALLS | READ_ONLY
    assert step.writes == (action not in READ_ONLY)
    wipes = action == "UpgradeClusterNodepool" and step.body["use_replace"]
    assert step.once == (wipes or action in NEVER_REPEATED), f"{action}: a repeat is forbidden just where it harms"
    if step.writes and action not in KUBERNETES_CALLS:
        assert step.after or action in READ_BACK_LATER, f"{action} is not read back"
        # A change of a pool may leave no trace, and is then sent again.
        assert step.landed or action == "ModifyClusterNodePool", f"nothing shows whether {action} has arrived"


def _check_conditions(step, kind):
    for check in (*step.unless, *step.before, *step.landed, *step.after):
        signature, types = _parameters(kind, check.name)
        signature.bind(None, **check.arguments)
        for name, value in check.arguments.items():
            types[name].validate_python(value)
        assert check.wait or check.name not in SLOW, f"{check.name} is not waited for"
        assert STATES.issuperset(check.arguments.get("states", ()))
    assert not any(check.wait for check in (*step.unless, *step.landed))


@functools.cache
def _parameters(kind, check):
    drivers = [getattr(internal(module), name) for module, name in (x.rsplit(".", 1) for x in DRIVERS[kind].split())]
    methods = [getattr(driver, f"check_{check}") for driver in drivers if hasattr(driver, f"check_{check}")]
    assert methods, f"no driver of a {kind} has check_{check}"
    hints = {name: hint for name, hint in typing.get_type_hints(methods[0]).items() if name != "return"}
    return inspect.signature(methods[0]), {name: TypeAdapter(hint, config=STRICT) for name, hint in hints.items()}
