"""A group of Kingsoft's bare metal: what is declared, what the sandbox holds of it, and what others do to it."""

import base64

from ...metal import FLEET, join_in_console
from ...samples import BUY, BUY_THROUGH_EPC, JOIN, without
from .. import trouble
from .pace import Pace

EDITS = (
    {"image_id": "img-2"},
    {"image_id": "img-2"},
    {"ssh_key_id": "key-2"},
    {"post_user_script": "echo new\n"},
    {"security_group_id": "sg-2"},
    {"labels": {"team": "new"}},
    {"instance_type": "GPU-II"},
    {"raid": "Raid5"},
)
FAILED = ("CreateFailed", "RemoveError", "InstallFailed")
HARDWARE, SOFTWARE = {"instance_type", "raid"}, {"image_id", "ssh_key_id", "post_user_script"}


class Group:
    cloud, module, listing, ordering = "kce", "kce_epc_nodes", "DescribeNodes", "AddEpcNodes"
    is_busy = False

    def __init__(self, rig, dice):
        self.rig, self._kingsoft, size = rig, rig.kingsoft, dice.choice([1, 2, 3, 3, 4, 5])
        self.kind = dice.choice(["kce", "kce", "epc", "epc", "subscription", "own", "adopted"])
        self.drains = self.reaches_kubernetes = dice.random() < 0.7
        (self._cluster,), self._nodes, self._orders = rig.kingsoft.clusters, {}, {}
        self.first = self._declaration(size) | {"security_group_id": "sg-1"}
        if self.kind != "adopted":
            self.first |= {"post_user_script": "echo old\n"}
        if self.reaches_kubernetes:
            kubeconfig = rig.clouds.kubernetes.kubeconfigs(rig.clouds.world.kubernetes_url)["demo"]
            self.first |= {"kubeconfig": kubeconfig, "labels": {"team": "old"}}
        else:
            self.first |= {"drain": False}
        assert not rig.run(self.module, self.first, reinstall=self.kind == "own" or None).get("msg")

    def _declaration(self, size):
        if self.kind == "own":
            return JOIN | {"name": "train", "instance_ids": self._kingsoft.joinable[:size]}
        if self.kind == "adopted":
            listed = {"instance_ids": join_in_console(self.rig, size), "count": size}
            return without(FLEET, "drain") | listed
        monthly = {"charge_type": "monthly", "purchase_time": 1} if self.kind == "subscription" else {}
        return (BUY_THROUGH_EPC if self.kind == "epc" else BUY) | monthly | {"count": size}

    def edit(self, dice):
        possible = [each for each in EDITS if each.keys() <= self.first.keys()]
        edited = self.first | {
            name: value for each in dice.sample(possible, dice.randint(1, 2)) for name, value in each.items()
        }
        if "gpu_image_driver_id" in edited and edited["image_id"] == "img-2":
            edited["gpu_image_driver_id"] = "12.4_550.54.15"
        if "instance_ids" not in edited and dice.random() < 0.25:
            edited["count"] = max(1, edited["count"] + dice.choice([-1, 1, 2]))
        return edited

    def consent(self, dice):
        force = {"force": dice.random() < 0.6}
        return force if self.kind == "own" else force | {"delete_instances": dice.random() < 0.8}

    def size_for(self, options, _had):
        return options.get("count") or len(options["instance_ids"])

    def limits_differ(self, _earlier, _options):
        return False

    def pace(self, options, size):
        return Pace.of(options, size, usual_surge=0)

    def stage(self, workload):
        self.rig.tamper(kce_workload="shop", fields=workload)

    def standing_faults(self):
        """Without access, the declaration has no kubeconfig."""

    def kubernetes(self):
        return self.rig.clouds.kubernetes.cluster(self._cluster)

    def hear(self, call):
        """Notes each order, with how many machines will have been bought once all of it is."""
        if call.action == "CreateTag" and call.body["Value"].startswith("order/"):
            _kind, _group, order, _placed, count, _newest = call.body["Value"].split("/")
            self._orders[order] = len(self._kingsoft.bought) + int(count)

    def short_orders(self):
        return [order for order, whole in self._orders.items() if len(self._kingsoft.bought) < whole]

    def _joined(self):
        return {node["InstanceId"]: node for node in self._kingsoft.nodes.values()}

    def members(self):
        self._nodes |= self._joined()
        return set(self._joined())

    def in_order(self):
        return list(self._joined())

    def ready(self):
        return {machine for machine, node in self._joined().items() if node["Status"]["Phase"] == "Running"}

    def failed(self):
        phases = {machine: node["Status"]["Phase"] for machine, node in self._joined().items()}
        phases |= {
            machine: host["HostStatus"] for machine, host in self._kingsoft.hosts.items() if machine not in phases
        }
        return {machine for machine, phase in phases.items() if phase in FAILED}

    def withdrawn(self, kubernetes):
        cordoned = (node for node in kubernetes.nodes.values() if node["spec"].get("unschedulable"))
        return {self._kingsoft.nodes[node["metadata"]["uid"]]["InstanceId"] for node in cordoned}

    def bought(self):
        return set(self._kingsoft.bought)

    def released(self):
        return set(self._kingsoft.given_back)

    def release(self, machine):
        self._kingsoft.release_host(self._kingsoft.hosts[machine])

    def is_kept_by(self, options):
        return not options.get("delete_instances") or self.kind == "adopted"

    def differences(self, machine, options):
        host, node = self._kingsoft.hosts.get(machine), self._nodes.get(machine)
        if not (host and node):
            return set()
        groups = host["NetworkInterfaceAttributeSet"][0]["SecurityGroupSet"]
        registered = self.kubernetes().nodes.get(node["Name"]) if "labels" in options else None
        live = {
            "image_id": host["ImageId"],
            "ssh_key_id": host["KeyId"],
            "instance_type": host["HostType"],
            "raid": host.get("Raid"),
            "security_group_id": " ".join(each["SecurityGroupId"] for each in groups),
            "post_user_script": base64.b64decode(node["AdvancedSetting"]["PostUserScript"]).decode(),
            **({"labels": {"team": registered["metadata"]["labels"].get("team")}} if registered else {}),
        }
        return {name for name in live.keys() & options.keys() if live[name] != options[name]}

    def needs_successor(self, machine, options, size):
        differences, pace = self.differences(machine, options), self.pace(options, size)
        return bool(pace.surge and (differences & HARDWARE or (differences & SOFTWARE and not pace.unavailable)))

    def leftovers(self, _options):
        """What a finished roll must have taken away."""
        return [tag["Value"] for _since, tag in self._kingsoft.tags if tag["Value"].startswith("surge/")]

    def sell_out(self, _options, *, sold_out=True):
        self.rig.settings.epc_stock = 0 if sold_out else 10000

    def is_sold_out(self, _options):
        return not self.rig.settings.epc_stock

    def set_health(self, machine, *, up):
        self.rig.tamper(kce_node=machine, fields={"Status": {"Phase": "Running" if up else "Error"}})

    def meddlers(self):
        return [self._sicken, *([] if "instance_ids" in self.first else [self._remove])]

    def _sicken(self, dice):
        trouble.sicken_a_machine(self.rig, dice)
        return 0

    def _remove(self, dice):
        """A colleague deletes a node in the console, with its machine."""
        running = [machine for machine in self.in_order() if machine in self.ready()]
        if len(running) < 2:
            return 0
        self._kingsoft.delete_node({"ClusterId": self._cluster, "InstanceIds": [dice.choice(running)]})
        return -1
