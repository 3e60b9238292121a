"""The life cycle on Kingsoft Cloud: one bare-metal machine is bought as a node of a cluster, and released."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ansible_collections.cncloud.k8s.plugins.module_utils._core.documents import Document, as_documents, dig, text_at
from ansible_collections.cncloud.k8s.plugins.module_utils._core.engine.task import Task
from ansible_collections.cncloud.k8s.plugins.module_utils._core.errors import CloudError
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.client.api import KceApi
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.client.connection import CONNECTION
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.cluster.model import require_cluster
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.cluster.network import find_subnet
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.group.fields import CLUSTER, GROUP_FIELDS
from ansible_collections.cncloud.k8s.plugins.module_utils._kce.group.notes import LIST_SECONDS
from ansible_collections.cncloud.k8s.plugins.module_utils._kube.fields import KUBECONFIG

from .kubernetes import compare_gpus
from .machine_care import examine_health, examine_price, examine_subscriptions, try_settings
from .trial import Trial, code_of

_MACHINE = (
    *("series", "instance_type", "image_id", "ssh_key_id", "availability_zone", "subnet_id", "security_group_id"),
    *("system_disk", "data_disks", "raid", "network_interface_mode", "bond_name", "gpu_image_driver_id"),
)
SETTINGS = (CLUSTER, KUBECONFIG, *(field for field in GROUP_FIELDS if field.name in _MACHINE))
# No pod of the user's lands on a node that is about to go.
TAINT = "cncloud.k8s/acceptance=true:NoSchedule"


@dataclass
class Kingsoft(Trial):
    CLOUD = "Kingsoft"

    def purchases(self) -> list[str]:
        model, cluster = self.settings.get("instance_type", "no model given"), self.settings["cluster"]
        return [f"1 bare-metal machine ({model}), billed by the day, as a tainted node of your cluster {cluster}"]

    @property
    def _cluster(self) -> Document:
        return {"cluster": self.settings["cluster"]}

    @property
    def _group(self) -> Document:
        machine = {name: value for name, value in self.settings.items() if name != "kubeconfig"}
        return machine | {"name": self.name, "count": 1, "charge_type": "dailysettlement", "taints": [TAINT]}

    def preview(self) -> Document:
        return self.run("kce_epc_nodes", self._group, check=True)

    def _machines(self) -> list[Document] | None:
        """Those that this run bought and that are not released, by their name. None if they cannot be listed."""
        listed = self.run("kce_epc_host_info", {}).get("hosts")
        if listed is None:
            return None
        return [host for host in listed if (host["name"] or "").startswith(self.name) and host["status"] != "Recycle"]

    def _nodes(self) -> list[Document] | None:
        nodes: list[Document] | None = self.run("kce_node_info", self._cluster).get("nodes")
        return nodes

    def live(self) -> None:
        self._with_api(self._try_tags)
        self._with_api(partial(examine_subscriptions, self))
        self._with_api(partial(examine_price, self))
        examine_health(self)
        before = self._nodes()
        bought = self.step("buy one machine as a node", "kce_epc_nodes", self._group)
        self._examine_machine()
        compare_gpus(self)
        self._with_api(self._examine_subnet)
        self._with_api(self._examine_projects)
        if bought.get("nodes") and bought["nodes"][0]["status"] == "Running":
            differing = ", ".join(path for node in bought["drift"] for path in node["differences"])
            self.find("epc reports a machine's image", not differing, f"Differences: {differing or 'none'}.")
            if "gpu_image_driver_id" in self.settings:
                shown = "gpu_image_driver_id" not in differing
                self.find("epc or kce2 reports the GPU driver", shown, f"It was {'' if shown else 'not '}shown.")
        if bought.get("failed"):
            return
        self.settled("rerun", "kce_epc_nodes", self._group)
        self.find("`Components` may be omitted", True, "An order without it gave a running node.")
        self.find("`Running` is success", None, "A node reached Running. No failed one was seen.")
        probed = os.environ.get("KSYUN_LIST_ENCODING", "").lower() in ("", "auto")
        if probed and before:
            self.find("kce2 reads the lists of a write", True, "The order went in the encoding that reads had found.")
        elif probed and before == []:
            self.find("On a cluster with no nodes", True, "The first order gave a running node with its labels.")
        if self.settings["instance_type"].startswith("GROUP-"):
            self.find("The package group", True, "The machine was of a model that fits its package group.")
        if os.environ.get("KSYUN_SECURITY_TOKEN"):
            self.find("The STS token goes in", True, "Calls with a token were accepted.")
        if "AddEpcNodes" in self.last:
            order, reply = self.last["AddEpcNodes"]
            if isinstance(order.body, dict):
                self.find("`SystemDisk.Size` is text", True, "A JSON order with the size as text was accepted.")
            if [text_at(each, "Code") for each in as_documents(dig(reply, "Data.InstanceSet"))] == ["200"]:
                self.find("An entry's `Code` 200", True, "The entry had that code, and its node came.")

        self._repair(bought["nodes"][0]["instance_id"])
        try_settings(self, bought["nodes"][0]["instance_id"])

    def _repair(self, machine: str) -> None:
        """Nothing runs on the tainted node, so it needs no drain."""
        one, repair = {"instance_ids": [machine]}, self._cluster | {"nodes": [machine], "drain": False}
        for host in self.run("kce_epc_host_info", one).get("hosts", []):
            fits = bool(host["data_mount"]) == bool(self.settings.get("data_disks"))
            self.find("epc reports `DataDiskCatalogue`", fits, f"It reported {host['data_mount'] or 'none'}.")
        if not self.step("power it off", "kce_epc_host", one | {"state": "stopped", "force": True}).get("failed"):
            for node in (each for each in self._nodes() or () if each["instance_id"] == machine):
                self.find("kce2 stops showing a node", node["status"] != "Running", f"It showed {node['status']}.")
        if self.step("bring it back", "kce_epc_node_repair", repair).get("failed"):
            return
        self.find("A node is `Running` again", True, "It was.")
        images = self.run("kce_epc_catalog_info", {"include": ["images"]}).get("images") or []
        others = [
            each["id"] for each in images if each["supports_containers"] and each["id"] != self.settings["image_id"]
        ]
        # A GPU driver fits only some images.
        image = {"image_id": others[0]} if others and "gpu_image_driver_id" not in self.settings else {}
        wipe = {"reinstall": True, "node_groups": [self._group], "data_disks": self.settings.get("data_disks", [])}
        wiped = self.step("reinstall it", "kce_epc_node_repair", repair | wipe | image)
        if not wiped.get("failed"):
            self.find("A machine that was removed with", True, "It joined again.")
        if image and (not wiped.get("failed") or "its image is" in wiped["msg"]):
            self.find("After a reinstall through kce2", not wiped.get("failed"), "It was given another image.")
        if not wiped.get("failed"):
            self._roll()
            self._keep_and_take_again()

    def _roll(self) -> None:
        """Back to the first image, with a script that the node did not have."""
        declared = {"post_user_script": "true\n", "data_disks": self.settings.get("data_disks", [])}
        rolled = self.step("roll it", "kce_epc_nodes", self._group | declared | {"roll_nodes": True, "drain": False})
        if not rolled.get("failed") or "after its reinstall" in rolled["msg"]:
            differing = ", ".join(option for node in rolled["outdated_nodes"] for option in node["differs"])
            self.find("After a roll, the machine", not differing, f"Differences: {differing or 'none'}.")

    def _keep_and_take_again(self) -> None:
        """The growth is previewed first, as it would buy a second machine if it did not take the first."""
        keep = {"count": 0, "force": True, "delete_instances": False, "drain": False}
        if self.step("remove it, and keep it", "kce_epc_nodes", self._group | keep).get("failed"):
            return
        plan = self.preview().get("plan", {})
        if "kept earlier" in plan.get("text", ""):
            joined = not self.step("take it again", "kce_epc_nodes", self._group | {"approved_plan": plan}).get(
                "failed"
            )
            self.find("A machine that was removed and kept", joined, f"It {'joined' if joined else 'did not join'}.")

    def _with_api(self, examine: Callable[[KceApi], None]) -> None:
        """A call that fails leaves its assumption untried."""
        self.perform(Task(CONNECTION, lambda run, options: examine(KceApi(run, options)), reports_changes=False), {})

    def _try_tags(self, api: KceApi) -> None:
        """It needs no machine: a tag is created twice, listed, and deleted twice."""
        tag, clock = (
            {"Key": f"cncloud.k8s/{self.name}", "Value": "order/0/order-0/2026-01-01T00:00:00Z/1/0"},
            api.run.clock,
        )

        def answer(action: str, request: Document) -> str:
            try:
                api.write(api.call(action, request))
            except CloudError as error:
                return f"rejected ({code_of(error.code)})"
            return "accepted"

        def seconds_until_listed() -> float | None:
            started = clock.now()
            while (waited := clock.now() - started) <= LIST_SECONDS:
                api.run.refresh()
                if api.tag_values(tag["Key"]) == [tag["Value"]]:
                    return waited
                clock.sleep(1)
            return None

        try:
            first, second = answer("CreateTag", tag), answer("CreateTag", tag)
            waited = seconds_until_listed() if first == "accepted" else None
        finally:
            deletions = answer("DeleteTag", {"Tags": [tag]}), answer("DeleteTag", {"Tags": [tag]})
        if first != "accepted":
            return self.find("A tag that is attached to nothing", None, f"CreateTag was {first}.")
        api.run.refresh()
        gone = not api.tag_values(tag["Key"])
        listed = "was not listed" if waited is None else f"was listed after {waited:.0f} s"
        self.find("A new tag is listed", waited is not None, f"It {listed}. A duplicate was {second}.")
        evidence = (
            f"DeleteTag was {' and then '.join(deletions)}, and the tag was {'gone' if gone else 'still listed'}."
        )
        return self.find("A tag that is attached to nothing", gone, evidence)

    def _examine_subnet(self, api: KceApi) -> None:
        cluster = require_cluster(api, self.settings["cluster"])
        reserved = text_at(cluster.raw, "Network.ApiServer.ReserveSubnetId")
        subnet = reserved and find_subnet(api, reserved)
        for host in (each for each in self._machines() or () if subnet and each["cluster_id"]):
            same = bool(subnet) and host["vpc_id"] == dig(subnet, "vpc_id")
            self.find(
                "A cluster's `ReserveSubnetId`", same, f"The new node was in {'that' if same else 'another'} VPC."
            )

    def _examine_projects(self, api: KceApi) -> None:
        projects = as_documents(
            dig(api.read(api.call("GetAccountAllProjectList", {})), "ListProjectResult.ProjectList")
        )
        (ours,) = require_cluster(api, self.settings["cluster"]).projects
        listed = ours in [text_at(each, "ProjectId") for each in projects]
        if listed or ours not in ("", "0"):
            self.find(
                "`GetAccountAllProjectList`", listed, f"The cluster's project was {'' if listed else 'not '}listed."
            )

    def _examine_machine(self) -> None:
        hosts = {host["id"]: host for host in self.run("kce_epc_host_info", {}).get("hosts", [])}
        running = [node for node in self._nodes() or () if node["status"] == "Running"]
        named = {host["id"] for host in self._machines() or ()}
        for node in (each for each in running if each["group"] == self.name or each["instance_id"] in named):
            labelled, host = node["group"] == self.name, hosts.get(node["instance_id"])
            evidence = f"The running node {'had' if labelled else 'lacked'} its group's label."
            self.find("A running node reports the labels", labelled, evidence)
            if host or named:
                evidence = f"epc listed the machine under {'that' if host else 'another'} ID."
                self.find("A node's `InstanceId`", bool(host), evidence)
            if host and not re.fullmatch(rf"{self.name}([-_]?\d+)?", host["name"] or ""):
                self.find("Machines of an order are named", False, "The machine had another name.")
            elif host:
                self.find("Machines of an order are named", None, "It held for an order of one machine.")

    def clean_up(self) -> bool:
        """A machine that the group's removal misses is looked for by its name."""
        release = {"state": "absent", "delete_instances": True, "force": True, "drain": False}
        had = self._machines()
        if protected := [host["id"] for host in had or () if host["delete_protection"]]:
            self.step("lift its protection", "kce_epc_host", {"instance_ids": protected, "delete_protection": False})
        removed = self.step("release the machine", "kce_epc_nodes", self._cluster | release | {"name": self.name})
        left = self._machines()
        if "has not released" in removed.get("msg", ""):
            self.find("A released machine leaves", False, "The machine stayed after its node had gone.")
        elif had and left == [] and not removed.get("failed"):
            self.find("A released machine leaves", True, "The machine went in time.")
        if left:
            machines = {"instance_ids": [host["id"] for host in left]}
            self.step("remove its node by the machine's ID", "kce_epc_nodes", self._cluster | release | machines)
            self.step("release it through epc", "kce_epc_host", machines | {"state": "absent", "force": True})
        nodes = self._nodes()
        no_node = nodes is not None and all(node["group"] != self.name for node in nodes)
        # An order of unknown outcome may still deliver.
        settled = not (removed.get("failed") and not had) and not removed.get("pending_order")
        return settled and no_node and self._machines() == []
