"""The stand-in for Kingsoft: clusters and nodes (kce2), and bare-metal machines (epc)."""

from __future__ import annotations

import random
import time
import uuid
from dataclasses import dataclass, field
from functools import partial

from ..world import Account, Json, Rejected, World
from .hardware import MachineFault, hardware
from .orders import bad, check_node_set

REGION, ZONE, VPC, SUBNET = "cn-beijing-6", "cn-beijing-6a", "vpc-sandbox", "subnet-sandbox"
RESERVE_SUBNET = "subnet-reserve"
PROJECTS = tuple(map(str, range(100)))
JOINABLE_HOSTS = 20
_UNFIT = ("Initializing", "Reinstalling", "InstallFailed", "ReinstallFailed", "Locked", "Recycle")
_NEVER_RETURNED = ("IsNew", "ExistedInstances", "Num", "InstanceName", "NodeNameMode", "LoginSetting", "ReInstall")


def _id() -> str:
    return str(uuid.uuid4())


def set_security_groups(host: Json, groups: list[str]) -> None:
    host["NetworkInterfaceAttributeSet"][0]["SecurityGroupSet"] = [{"SecurityGroupId": each} for each in groups]


def _page(items: list[Json], request: Json, key: str) -> Json:
    size, start = request.get("MaxResults") or 10, request.get("Marker", 0)
    if size > 50:
        raise bad("MaxResults must be at most 50.")
    return {
        "RequestId": _id(),
        "Data": {"MaxResults": size, "TotalCount": len(items), key: items[start : start + size]},
    }


@dataclass
class Kingsoft:
    world: World
    account: Account = field(default_factory=Account)
    clusters: dict[str, Json] = field(default_factory=dict)
    nodes: dict[str, Json] = field(default_factory=dict)
    hosts: dict[str, Json] = field(default_factory=dict)
    bought: list[str] = field(default_factory=list)
    given_back: list[str] = field(default_factory=list)
    reinstalled: list[str] = field(default_factory=list)
    tokens: dict[str, tuple[float, Json]] = field(default_factory=dict)  # when each bought which machine
    kubelets: dict[str, Json] = field(default_factory=dict)  # of nodes that were powered off, by node ID
    subnets: dict[str, Json | None] = field(default_factory=dict)  # those that were declared; None if as absent
    tags: list[tuple[float, Json]] = field(default_factory=list)  # each with the time from which it is listed
    renewals: dict[str, int] = field(default_factory=dict)  # the months by which a machine's subscription renews
    machine_faults: list[MachineFault] = field(default_factory=list)  # repaired ones too
    burn_ins: list[Json] = field(default_factory=list)
    _last_created: float = 0.0
    _listings: int = 0

    def __post_init__(self) -> None:
        self.add_cluster("demo")
        self.hosts = {
            host["HostId"]: host
            for host in (self.new_host(f"spare-{number:02}", {}) for number in range(1, JOINABLE_HOSTS + 1))
        }
        self.joinable = list(self.hosts)

    def add_cluster(self, name: str) -> str:
        cluster_id = _id()
        self.clusters[cluster_id] = {
            "ClusterId": cluster_id,
            "ClusterName": name,
            "ClusterManageMode": "MANAGED_CLUSTER",
            "ProjectId": "0",
            "KubernetesVersion": "v1.30.6",
            "Network": {
                "NetworkPluginType": "calico",
                "ApiServer": {"ReserveSubnetId": RESERVE_SUBNET},
                "PodCidr": "172.16.0.0/16",
                "ServiceCidr": "172.17.0.0/16",
                "MaxPodPerNode": 128,
            },
            "Addons": [{"Name": "kube-proxy"}],
            "Status": {"Phase": "Running"},
            "CreatedTime": self.world.timestamp(),
        }
        return cluster_id

    def faults_of(self, machine: str) -> list[MachineFault]:
        return [fault for fault in self.machine_faults if fault.machine == machine and not fault.repaired]

    def working_gpus(self, machine: str) -> int:
        """Those that its node offers. epc goes on reporting all that are fitted."""
        fitted: int = self.hosts.get(machine, {}).get("Gpu", {}).get("GpuCount", 0)
        return max(0, fitted - any(fault.kind == "gpu_missing" for fault in self.faults_of(machine)))

    def subnet(self, subnet_id: str) -> Json | None:
        """One that nobody declared is in the clusters' VPC and in the first zone."""
        usual = {"SubnetId": subnet_id, "VpcId": VPC, "AvailabilityZoneName": ZONE, "AvailableIpNumber": "4000"}
        return self.subnets.get(subnet_id, usual)

    def new_host(self, name: str, basic: Json) -> Json:
        subnet = self.subnet(basic.get("SubnetID", SUBNET))
        if subnet is None or subnet["AvailabilityZoneName"] != basic.get("AvailabilityZone", ZONE):
            raise bad(f"{basic.get('SubnetID')} must be a subnet in the machine's zone.")
        serial = self.world.serial()
        address = f"10.{128 + (serial >> 16)}.{serial >> 8 & 255}.{serial & 255}"
        card = {
            "NetworkInterfaceId": f"nic-{serial}",
            "NetworkInterfaceType": "primary",
            "VpcId": subnet["VpcId"],
            "SubnetId": subnet["SubnetId"],
            "PrivateIpAddress": address,
            "SecurityGroupSet": [{"SecurityGroupId": "sg-sandbox"}],
        }
        ordered = basic.get("InstanceType", "CAL-III")
        # The Java SDK's example: the package group GROUP-GM301 is delivered as the model GM301-1.
        package_group = ordered if ordered.startswith("GROUP-") else ""
        paid_until = self.world.wall_time() + basic.get("PurchaseTime", 0) * 730 * 3600
        subscription = {"ServiceEndTime": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(paid_until))}
        return {
            "HostId": _id(),
            "HostName": name,
            "ComputerName": f"epc-{serial}",
            "HostType": f"{ordered.removeprefix('GROUP-')}-1" if package_group else ordered,
            "GroupHostType": package_group,
            "ChargeType": "Monthly" if basic.get("ChargeType") == "monthly" else "Daily",
            "EnableContainer": True,
            "DeleteProtection": "unsupport",
            "HostStatus": "Initializing" if basic else "Stopped",
            "AvailabilityZone": basic.get("AvailabilityZone", ZONE),
            "ImageId": basic.get("ImageID", "img-sandbox"),
            "ProjectId": "0",
            "ClusterId": "",
            "CreateTime": self.world.timestamp(),
            "NetworkInterfaceAttributeSet": [card],
            "KeyId": basic.get("LoginSetting", {}).get("SSHKeyId", ""),
            **{name: basic[name] for name in ("Raid", "NetworkInterfaceMode", "GpuImageDriverId") if name in basic},
            **(subscription if basic.get("ChargeType") == "monthly" else {}),
            **hardware(ordered, serial),
        }

    def _cluster(self, request: Json) -> str:
        if request.get("ClusterId") not in self.clusters:
            raise Rejected(400, "Sandbox.NoSuchCluster", f"Cluster {request.get('ClusterId')} was not found.")
        if self.world.suffers("busy"):
            raise Rejected(400, "Sandbox.Occupied", "The cluster is busy.")
        return str(request["ClusterId"])

    def describe_clusters(self, request: Json) -> Json:
        ids = request.get("ClusterIds") or self.clusters
        return _page([cluster for key, cluster in self.clusters.items() if key in ids], request, "ClusterSet")

    def _selected(self, request: Json, node_ids: list[str]) -> list[Json]:
        """With no list that it can read, the service takes every node."""
        cluster_id, machines = self._cluster(request), request.get("InstanceIds")
        nodes = [node for node in self.nodes.values() if node["ClusterId"] == cluster_id]
        if self.world.settings.ignore_id_filter or not (machines or node_ids):
            return nodes
        return [node for node in nodes if node["InstanceId"] in (machines or ()) or node["KceNodeId"] in node_ids]

    def describe_nodes(self, request: Json) -> Json:
        nodes, order = self._selected(request, request.get("KceNodeIds", [])), self.world.settings.node_order
        self._listings += not request.get("Marker")
        if order == "newest_first":
            nodes.reverse()
        elif order == "shuffled":
            random.Random(self._listings).shuffle(nodes)
        reply = _page(nodes, request, "InstanceSet")
        reply["Data"]["InstanceSet"] = list(map(self._as_listed, reply["Data"]["InstanceSet"]))
        return reply

    def _as_listed(self, node: Json) -> Json:
        settings = self.world.settings
        if settings.late_labels and node["Status"]["Phase"] == "Creating":
            node = node | {"InstanceId": "", "AdvancedSetting": {}}
        if settings.hide_disks:
            hidden = {"SystemDisk": {"Type": "", "Size": 0}, "DataDisk": []}
            node = node | {"BasicSetting": node["BasicSetting"] | hidden}
        return node

    def _creation_time(self) -> str:
        """Later than any before it, although the sandbox takes orders faster than one a second."""
        self._last_created = max(self.world.wall_time(), self._last_created + 1)
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self._last_created))

    def add_epc_nodes(self, request: Json) -> Json:
        cluster_id, world = self._cluster(request), self.world
        if not request.get("NodeInstanceSet"):
            raise Rejected(400, "MissingParameter", "NodeInstanceSet is required.")
        wanted = [(entry, host) for entry in request["NodeInstanceSet"] for host in self._machines(entry)]
        short, refusing, breaking = (world.suffers(kind) for kind in ("partial_stock", "node_refused", "node_failed"))
        accepted = short.nodes if short else len(wanted) - (refusing.nodes if refusing else 0)
        failing = breaking.nodes if breaking else len(wanted) if world.suffers("task_failed") else 0
        outcomes, created = [], self._creation_time()
        for index, (entry, host) in enumerate(wanted):
            node = self.new_node(cluster_id, entry, host)
            node["CreatedTime"] = created if world.settings.same_created_time else self._creation_time()
            outcomes.append(
                {"KceNodeId": node["KceNodeId"], "Code": 200} if index < accepted else {"KceNodeId": "", "Code": 500}
            )
            if index < accepted:
                self._admit(entry["BasicSetting"], node, host, fails=index < failing)
        return {"Data": {"RequestId": _id(), "InstanceSet": outcomes}}

    def _machines(self, entry: Json) -> list[Json]:
        check_node_set(entry)
        basic = entry["BasicSetting"]
        if basic.get("IsNew"):
            name, count = basic["InstanceName"], basic["Num"]
            if (self.subnet(basic["SubnetID"]) or {}).get("VpcId") != VPC:
                raise bad("SubnetID must be a subnet of the cluster's VPC.")
            return [self.new_host(f"{name}-{number}" if count > 1 else name, basic) for number in range(1, count + 1)]
        members = {node["InstanceId"] for node in self.nodes.values()}
        for host_id in basic["ExistedInstances"]:
            host = self.hosts.get(host_id)
            if (
                not host
                or host_id in members
                or host["ClusterId"]
                or host["NetworkInterfaceAttributeSet"][0]["VpcId"] != VPC
            ):
                raise bad(f"{host_id} must be a machine in the cluster's VPC, and in no cluster.")
            if host["HostStatus"] in _UNFIT:
                raise bad(f"{host_id} is {host['HostStatus']}.")
            if self.world.settings.strict_joins and not (host["HostStatus"] == "Stopped" and host["EnableContainer"]):
                raise bad(f"{host_id} must be stopped, and support containers.")
        return [self.hosts[host_id] for host_id in basic["ExistedInstances"]]

    def new_node(self, cluster_id: str, entry: Json, host: Json) -> Json:
        basic, advanced = entry["BasicSetting"], entry.get("AdvancedSetting", {})
        shown = {key: value for key, value in basic.items() if key not in _NEVER_RETURNED}
        shown["DataDisk"] = [
            {key: disk[key] for key in ("FileSystem", "MountTarget")} for disk in basic.get("DataDisk", [])
        ]
        if "Size" in shown.get("SystemDisk", {}):
            shown["SystemDisk"] = shown["SystemDisk"] | {"Size": int(shown["SystemDisk"]["Size"])}
        card = host["NetworkInterfaceAttributeSet"][0]
        machine = {
            "AvailabilityZone": host["AvailabilityZone"],
            "InstanceType": host["HostType"],
            "SubnetID": card["SubnetId"],
        }
        return {
            "KceNodeId": _id(),
            "InstanceId": host["HostId"],
            "ClusterId": cluster_id,
            "Name": host["ComputerName"] if basic.get("NodeNameMode") == "HOST_NAME" else card["PrivateIpAddress"],
            "Provider": "EPC",
            "Components": entry.get("Components", []),
            "Status": {"Phase": "Creating", "Message": ""},
            "BasicSetting": {"SecurityGroupID": f"sg-{_id()[:8]}", "BondName": "bond0"} | shown | machine,
            "AdvancedSetting": {
                **{name: advanced.get(name, "") for name in ("PreUserScript", "PostUserScript")},
                "Labels": advanced.get("Labels", []),
                "Taints": [advanced["Taint"]] if "Taint" in advanced else [],
            },
            "CreatedTime": self.world.timestamp(),
        }

    def _admit(self, basic: Json, node: Json, host: Json, *, fails: bool) -> None:
        world, host_id = self.world, host["HostId"]
        if not world.suffers("dropped"):  # it is paid for from now on, however late it shows
            self.bought += [host_id] if basic.get("IsNew") else []
            if not basic.get("IsNew") and basic.get("ReInstall", True):
                self.reinstalled.append(host_id)
                world.lose("wiped", host_id)
            host["ClusterId"] = "" if basic.get("IsNew") else node["ClusterId"]

        def begin() -> None:
            self.hosts[host_id], self.nodes[node["KceNodeId"]] = host, node

        def end() -> None:
            if node["Status"]["Phase"] == "Creating":
                host.update(HostStatus="Running", ClusterId=node["ClusterId"])
                if basic.get("IsNew") or world.settings.join_sets_security_group:
                    set_security_groups(host, [node["BasicSetting"]["SecurityGroupID"]])
                if basic.get("ReInstall", True):
                    host["ImageId"], host["KeyId"] = basic["ImageID"], basic["LoginSetting"].get("SSHKeyId", "")
                    host["GpuImageDriverId"] = basic.get("GpuImageDriverId", "")
                node["Status"] = (
                    {"Phase": "CreateFailed", "Message": "The node failed, as it was told to."}
                    if fails
                    else {"Phase": "Running", "Message": ""}
                )

        if late := world.suffers("late_nodes"):
            self.hosts[host_id] = host
            world.later(late.seconds, partial(world.operate, begin, end))
        else:
            world.operate(begin, end)

    def delete_node(self, request: Json) -> Json:
        nodes = self._selected(request, [request["KceNodeIds"]] if request.get("KceNodeIds") else [])
        stuck = self.world.suffers("node_failed") or self.world.suffers("task_failed")
        for index, node in enumerate(nodes):
            # The real default for InstanceDelete is unknown, so the sandbox assumes the worse.
            end = partial(
                self._release,
                node,
                delete=request.get("InstanceDelete", True),
                fails=bool(stuck and index < stuck.nodes),
            )
            self.world.operate(partial(node.update, Status={"Phase": "Removing", "Message": ""}), end)
        return {
            "RequestId": _id(),
            "Data": {"InstanceSet": [{key: node[key] for key in ("InstanceId", "KceNodeId")} for node in nodes]},
        }

    def _release(self, node: Json, *, delete: bool, fails: bool) -> None:
        if fails:
            node["Status"] = {"Phase": "RemoveError", "Message": "The removal failed, as it was told to."}
        elif self.nodes.pop(node["KceNodeId"], None) and node["InstanceId"] in self.hosts:
            host = self.hosts[node["InstanceId"]]
            host.update(ClusterId="", HostStatus="Stopped")
            self.world.lose("removed", host["HostId"])
            if delete and self.world.settings.deleted_machines != "kept" and host["DeleteProtection"] != "support":
                self.release_host(host)

    def release_host(self, host: Json) -> None:
        self.given_back.append(host["HostId"])
        self.world.lose("released", host["HostId"])
        host["HostStatus"] = "Recycle"
        if self.world.settings.deleted_machines != "recycled":
            del self.hosts[host["HostId"]]

    def describe_epcs(self, request: Json) -> Json:
        names = {
            "host-name": "HostName",
            "host-type": "HostType",
            "epc-host-status": "HostStatus",
            "cluster-id": "ClusterId",
            "vpc-id": "VpcId",
            "subnet-id": "SubnetId",
            "private-ip-address": "PrivateIpAddress",
        }
        ids, projects = request.get("HostId") or self.hosts, request.get("ProjectId") or ["0"]
        hosts = [host for key, host in self.hosts.items() if key in ids and host["ProjectId"] in projects]
        if not self.world.settings.machines_name_cluster:
            hosts = [host | {"ClusterId": ""} for host in hosts]
        for each in request.get("Filter", []):
            if each.get("Name") not in names:
                raise bad(f"{each.get('Name')} is no filter.")
            hosts = [
                host
                for host in hosts
                if (host | host["NetworkInterfaceAttributeSet"][0])[names[each["Name"]]] in each.get("Value", [])
            ]
        start = int(request.get("NextToken") or 1) - 1
        end = start + min(request.get("MaxResults") or 100, 200)
        return {
            "RequestId": _id(),
            "HostSet": hosts[start:end],
            "TotalCount": len(hosts),
            **({"NextToken": str(end + 1)} if end < len(hosts) else {}),
        }
