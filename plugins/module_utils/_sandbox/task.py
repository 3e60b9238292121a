"""Starting, steering and stopping the sandbox in the background: the module `sandbox`."""

from __future__ import annotations

import dataclasses
import fcntl
import http.client
import inspect
import json
import re
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path as FilePath
from typing import Any
from urllib.parse import urlsplit

from .._core.documents import Document, as_text
from .._core.engine.files import write_private
from .._core.engine.plan import Plan, Target, ValueChange
from .._core.engine.run import Run
from .._core.engine.task import Task
from .._core.errors import Failure, Refused
from .._core.schema.containers import Blocks, JsonObject, StrList
from .._core.schema.fields import Field, Kind, Values
from .._core.schema.scalars import BOOL, TEXT, Choice, Int, Path, Price, Seconds
from . import server
from .ack.balancers import KINDS as BALANCER_KINDS
from .ack.contract import CONTRACT
from .ack.quotas import QUOTAS
from .ecs.gateway import ACTIONS as LOOKUPS
from .ecs.gateway import BALANCER_ACTIONS
from .ecs.state import VCPU_QUOTAS, VCPUS_USED
from .faults import KINDS
from .kce.gateway import ACTIONS
from .kce.health import FAULTS as MACHINE_FAULTS
from .kubernetes.gateway import ROUTES as KUBERNETES_ACTIONS
from .world import Settings

START_SECONDS = 30
PACKAGE, ENV_FILE, KUBECONFIG_FILE = "cncloud_sandbox", "env.sh", "sandbox.kubeconfig"
# Left over in a shell, these would send the sandbox's keys to a real service, or spoil them.
UNSET = ("ALIBABA_CLOUD_SECURITY_TOKEN", "ALIBABA_CLOUD_ROLE_ARN", "ALICLOUD_ASSUME_ROLE_ARN", "KSYUN_SECURITY_TOKEN")


def _marked_up(text: str) -> str:
    return re.sub(r"`(\w+)`", r"O(\1)", text)


_ACTION = Choice(
    (
        "*",
        "reads",
        "writes",
        *CONTRACT,
        *LOOKUPS,
        *dict.fromkeys(action for _service, action in BALANCER_ACTIONS),
        *(action for _service, action in ACTIONS),
        *KUBERNETES_ACTIONS,
    )
)
_FAULT = (
    Field(
        "kind",
        Choice(tuple(KINDS)),
        "What happens to a call. " + " ".join(f"V({kind}): {_marked_up(text)}." for kind, text in KINDS.items()),
        required=True,
    ),
    Field("action", _ACTION, "The calls that it strikes.", default="*"),
    Field("count", Int(0, 10**6), "How often it strikes. V(0) is without end.", default=1),
    Field("skip", Int(0, 10**6), "How many matching calls pass first.", default=0),
    Field("every", Int(1, 10**6), "It strikes one matching call in this many.", default=1),
    Field("seconds", Seconds(), "The time, for the kinds that take one.", default=2.0),
    Field("nodes", Int(0, 10**4), "The number of nodes, for the kinds that take one.", default=1),
)
_CHANGE = (
    Field("cluster", TEXT, "An ACK cluster to change, or the one that holds the pool."),
    Field("node_pool", TEXT, "A pool to change."),
    Field("nodes", Int(0, 10**5), "The pool's new number of nodes."),
    Field(
        "reclaimed", Int(0, 10**5), "How many of the pool's oldest machines the cloud takes back, as with spot ones."
    ),
    Field("not_ready", Int(0, 10**5), "How many of the pool's nodes are NotReady, oldest first. The rest are Ready."),
    Field(
        "workload",
        TEXT,
        "An application to run in the ACK cluster, in place of its earlier pods. Its O(changes[].fields) may hold "
        "C(kind) (V(Deployment), V(StatefulSet) or V(Job)), C(replicas) (one for each node when omitted), "
        "C(minAvailable) for a disruption budget, C(runSeconds) until its pods have finished, and C(failsOnImage), "
        "a node image on which they never get ready.",
    ),
    Field(
        "node",
        TEXT,
        "An ACK node to change, by its name or its machine's ID. Its O(changes[].fields) may hold those of ACK's list "
        "of nodes, such as C(instance_type) and C(node_status), and of a pool's scaling group, such as C(key_pair).",
    ),
    Field("volumes", Int(1, 10**4), "How many disks Kubernetes makes for the ACK cluster, and attaches to its nodes."),
    Field(
        "load_balancers",
        StrList(item=Choice(BALANCER_KINDS)),
        "The kinds of load balancer of which the ACK cluster gets one more, as by a Service or an Ingress.",
    ),
    Field("addon", TEXT, "A name to add to ACK's catalogue of add-ons."),
    Field(
        "broken_addon",
        TEXT,
        "An add-on of the cluster whose latest change has failed. Its O(changes[].fields) may hold C(state).",
    ),
    Field("task", TEXT, "A task of the cluster to change, by its ID or as V(latest)."),
    Field("older_by_minutes", Int(0, 10**6), "How much older the task becomes."),
    Field("service_role", TEXT, "A service role of ACK to grant, or to take away. All are granted at first."),
    Field(
        "ram_user",
        TEXT,
        "The ID of a RAM user to make, or with O(changes[].absent) to delete. With O(changes[].cluster) it has fetched "
        "that cluster's kubeconfig.",
    ),
    Field("admits_nodes", BOOL, "Whether the cluster's security group lets nodes of other groups join."),
    Field("kce_cluster", TEXT, "A Kingsoft cluster to change. It is created if there is none."),
    Field("kce_node", TEXT, "A Kingsoft node to change, by its own or its machine's ID."),
    Field("kce_workload", TEXT, "As O(changes[].workload), in the Kingsoft cluster, by default V(demo)."),
    Field("epc_host", TEXT, "A machine to change."),
    Field(
        "model", TEXT, "A model such as V(GPU-I). If there is no such machine, one is bought for a year, under that ID."
    ),
    Field("joins", TEXT, "The Kingsoft cluster that the machine joins as in the console, so with no group."),
    Field(
        "expires_in_days",
        Int(-10000, 10000),
        "When the machine's subscription ends. At V(0) or less the machine is locked, and above that it is unlocked.",
    ),
    Field("auto_renew", BOOL, "Whether the machine's subscription renews, month by month. At first none does."),
    Field(
        "machine_faults",
        StrList(item=Choice(MACHINE_FAULTS)),
        "The machine's faults, in place of any earlier ones. An empty list repairs it: its alarms are cleared, and "
        "its events become three days old. A restart or a reinstall mends none.",
    ),
    Field(
        "kce_subnet",
        TEXT,
        "A Kingsoft subnet to declare. Its O(changes[].fields) may hold C(VpcId), C(AvailabilityZoneName) and "
        "C(AvailableIpNumber).",
    ),
    Field("vpc", TEXT, "A VPC to declare. Its O(changes[].fields) may hold C(CidrBlock)."),
    Field(
        "vswitch",
        TEXT,
        "A vSwitch to declare. Its O(changes[].fields) may hold C(VpcId), C(ZoneId) and C(AvailableIpAddressCount).",
    ),
    Field("security_group", TEXT, "A security group to declare. Its O(changes[].fields) may hold C(VpcId)."),
    Field("key_pair", TEXT, "A key pair to declare."),
    Field("instance_type", TEXT, "An ECS instance type to declare."),
    Field(
        "absent", BOOL, "That the VPC, vSwitch, subnet, security group, key pair, instance type or role does not exist."
    ),
    Field("sold_in", StrList(), "The only zones that sell the instance type."),
    Field("sold_out_in", StrList(item=TEXT), "The zones where the instance type is sold out. V(*) is all of them."),
    Field("disk_categories", StrList(), "The only kinds of disk that the instance type takes."),
    Field("hourly_price", Price(), "The instance type's price for an hour. Each GiB of disk adds 0.001."),
    Field("monthly_price", Price(), "Its price for a month's subscription. Each GiB of disk adds 0.5."),
    Field(
        "quota", Choice((*QUOTAS, *VCPU_QUOTAS, *VCPUS_USED)), "A quota of ACK or ECS to set. All are ample at first."
    ),
    Field("value", Int(0, 10**9), "The quota's value."),
    Field("fields", JsonObject(), "What to merge into its record, under the vendor's field names."),
)


def _option(setting: dataclasses.Field[Any]) -> Field:
    kinds: dict[type, Kind] = {bool: BOOL, int: Int(-(10**6), 10**6), float: Seconds()}
    kind = kinds.get(type(setting.default)) or Choice(setting.metadata["choices"])
    return Field(setting.name, kind, f"{setting.metadata['doc']} At first, V({as_text(setting.default)}).")


_SETTINGS = tuple(map(_option, dataclasses.fields(Settings)))


def _ask(folder: FilePath, order: Document, path: str = server.CONTROL_PATH) -> Document | None:
    """The answer of the folder's sandbox, or None if none is running. A process ID could be anyone's by now."""
    try:
        state = json.loads((folder / server.STATE_FILE).read_text())
        connection = http.client.HTTPConnection(
            "127.0.0.1", urlsplit(state["env"]["ALIBABA_CLOUD_CS_ENDPOINT"]).port, timeout=30
        )
        try:
            connection.request("POST", path, json.dumps(order), {server.TOKEN_HEADER: state["token"]})
            response = connection.getresponse()
            return {"env": state["env"], **json.loads(response.read())} if response.status == 200 else None
        finally:
            connection.close()
    except (OSError, ValueError, KeyError, TypeError, http.client.HTTPException):
        return None


def _start(folder: FilePath) -> None:
    """The sources are copied, because a module's own files are deleted when it exits."""
    package, prefix = folder / PACKAGE, f"{server.__package__}."
    for name, module in list(sys.modules.items()):
        if name.startswith(prefix) and name != __name__ and not hasattr(module, "__path__"):
            copy = package / f"{name.removeprefix(prefix).replace('.', '/')}.py"
            copy.parent.mkdir(parents=True, exist_ok=True)
            (copy.parent / "__init__.py").touch()
            copy.write_text(inspect.getsource(module), encoding="utf-8")
    program = f"import sys; sys.path.insert(0, sys.argv[1]); from {PACKAGE}.server import serve; serve(sys.argv[1])"
    with (folder / "sandbox.log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, "-I", "-B", "-c", program, str(folder)],
            cwd="/",
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    deadline = time.monotonic() + START_SECONDS
    while not _ask(folder, {}):
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            raise Failure(f"The sandbox did not start. See {folder / 'sandbox.log'}.")
        time.sleep(0.02)


def _plan(*changes: ValueChange) -> Plan:
    return Plan(Target("sandbox", ""), "update", changes)


def _stop(run: Run, folder: FilePath) -> None:
    if _ask(folder, {}):
        run.record(_plan(ValueChange("state", "started", "stopped")))
        if not run.check_mode:
            _ask(folder, {}, server.STOP_PATH)
            while _ask(folder, {}):
                time.sleep(0.02)
            (folder / server.STATE_FILE).unlink(missing_ok=True)
            shutil.rmtree(folder / PACKAGE, ignore_errors=True)


def _run_in(run: Run, folder: FilePath, options: Values) -> None:
    if not run.check_mode:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        fcntl.flock(run.cleanup.enter_context((folder / "sandbox.lock").open("a")), fcntl.LOCK_EX)
    if not _ask(folder, {}):
        env_file = folder / ENV_FILE
        if env_file.exists() and "cncloud.k8s" not in env_file.read_text(errors="replace").partition("\n")[0]:
            raise Refused(f"path: {env_file} exists, and no sandbox wrote it. Use a folder of the sandbox's own.")
        run.record(_plan(ValueChange("state", "stopped", "started")))
        if run.check_mode:
            return
        _start(folder)
    settings = {field.name: options[field.name] for field in _SETTINGS if field.name in options}
    order: Document = {name: options[name] for name in ("faults", "changes") if name in options}
    answer = _ask(folder, {"settings": settings, "preview": run.check_mode, **order})
    if answer is None or "error" in answer:
        raise Failure(
            f"changes: {answer['error']}" if answer else f"The sandbox stopped. See {folder / 'sandbox.log'}."
        )
    if answer.pop("changed"):
        run.record(_plan(*(ValueChange(name, None, value) for name, value in (settings | order).items())))
    run.result.update(answer)
    if not run.check_mode:
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in answer["env"].items())
        write_private(folder / ENV_FILE, f"# Points cncloud.k8s at this sandbox.\nunset {' '.join(UNSET)}\n{exports}")
        write_private(folder / KUBECONFIG_FILE, json.dumps(answer["kubeconfigs"].get("demo", {}), indent=2) + "\n")


def _manage(run: Run, options: Values) -> None:
    folder = FilePath(options["path"]).absolute()
    try:
        if options["state"] == "stopped":
            _stop(run, folder)
        else:
            _run_in(run, folder, options)
    except OSError as error:
        raise Failure(f"path: {folder} cannot be used: {error.strerror}.") from None


SANDBOX = Task(
    (
        Field("path", Path(), "A folder for this sandbox's files. It is created if need be.", required=True),
        Field(
            "state",
            Choice(("started", "stopped")),
            "Whether it runs. Stopping it forgets all that it held.",
            default="started",
        ),
        *_SETTINGS,
        Field(
            "faults", Blocks(_FAULT, 200), "Faults to inject, in place of any earlier ones. An empty list ends them."
        ),
        Field("changes", Blocks(_CHANGE, 10000), "Changes to make behind the user's back. They are made on every run."),
    ),
    _manage,
    reports_changes=False,
)
