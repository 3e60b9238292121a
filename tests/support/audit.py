"""What must hold for every task in every test, whatever the test is about."""

import contextlib
import dataclasses
import functools
import json
import re
from unittest import mock

import yaml

from tools.sdk_contract import contract

from .collection import FIXTURES, ROOT, internal, plugin
from .plan_rules import check_plan
from .samples import PASSWORD

misfits = internal("_sandbox.shapes").misfits
ANSIBLES_OWN = {"changed", "failed", "msg", "diff", "warnings", "invocation"}
STEER_ANSIBLE = {"skipped", "unreachable", "results", "rc", "exception", "stdout", "ansible_facts", "deprecations"}
# The SDK's models leave out the request ID that every Alibaba reply may carry.
REQUEST_IDS = ("request_id", "RequestId")
# Field names and types as Kingsoft's Go SDK 2.2.122 declares them. Its Python SDK has no models of replies.
KINGSOFT_REPLIES = json.loads((FIXTURES / "kingsoft-replies.json").read_text())


@functools.cache
def documented_returns(module):
    return set(yaml.safe_load(plugin(f"modules.{module}").RETURN))


@functools.cache
def documented_actions(module):
    """The API actions in the module's row of the permissions page, and in the rows that it names."""
    rows = dict(re.findall(r"^\| `(\w+)` \|(.*)$", (ROOT / "docs/permissions.md").read_text(), re.M))
    names = re.findall(r"`(\w+)`", rows[module])
    return {action for name in names for action in (documented_actions(name) if name in rows else [name])}


def check_result(module, result, *, check):
    assert "bug in cncloud.k8s" not in json.dumps(result), result.get("msg") or json.dumps(result)
    assert result.keys() - ANSIBLES_OWN <= documented_returns(module) - STEER_ANSIBLE
    assert ("error" in result) == bool(result.get("failed"))
    assert not (check and result.writes), "check mode wrote"
    if module != "sandbox":
        assert {call.action for call in result.calls} <= documented_actions(module)


def as_json(plan):
    """Raises for anything that is not plain data."""
    return json.dumps(dataclasses.asdict(plan), ensure_ascii=False)


@contextlib.contextmanager
def plans_checked(task):
    """Every plan is plain JSON data, holds no secret, and is the same after the run as before."""
    run_class, recorded = internal("_core.engine.run").Run, []
    record = run_class.record

    def keep(run, plan):
        recorded.append((run, plan, as_json(plan)))
        task.plans += [plan] if plan.action else []
        record(run, plan)

    with mock.patch.object(run_class, "record", keep):
        yield
    for run, plan, text in recorded:
        check_plan(plan, text)
        assert as_json(plan) == text, "a plan changed after it was made"
        assert not [secret for secret in (PASSWORD, *run.secrets._hidden) if secret in text], "a plan holds a secret"


def reply_misfits(request, document):
    """Where a reply of the sandbox is not what the vendor's SDK declares."""
    if request.service == "kubernetes":  # tests/kubernetes holds it to a real API server
        return []
    if request.service in ("ecs", "vpc", "ess", "sts", "ram", "slb", "nlb", "alb"):
        return []  # their SDKs take seconds to import, so test_lookup_contract.py judges these replies
    if request.service != "cs":
        return list(misfits(document, KINGSOFT_REPLIES[request.action], request.action))
    shape = contract(request.action)["reply"]
    if isinstance(document, dict):
        document = {key: value for key, value in document.items() if key not in REQUEST_IDS}
    return list(misfits(document, shape, request.action))
