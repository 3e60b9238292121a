"""An ACK pool: what is declared, what the sandbox holds of it, and what others do to it."""

import json

from ...ack import SUBSCRIPTION
from ...samples import CLUSTER, GENERAL, without
from .. import trouble
from .pace import Pace

OLD = {
    "instance_types": ["ecs.g7.xlarge"],
    "image_id": "m-old",
    "key_pair": "old",
    "system_disk_category": "cloud_essd",
    "system_disk_size": 120,
    "tags": {"team": "old"},
    "labels": {"team": "old"},
}
EDITS = (
    {"instance_types": ["ecs.g7.2xlarge"]},
    {"instance_types": ["ecs.g7.2xlarge", "ecs.c7.2xlarge"]},
    {"system_disk_size": 200},
    {"image_id": "m-new"},
    {"image_id": "m-new"},
    {"key_pair": "new"},
    {"tags": {"team": "new"}},
    {"labels": {"team": "new"}},
)
HARDWARE, SOFTWARE = {"instance_types", "system_disk_size"}, {"image_id", "key_pair"}


class Pool:
    cloud, module, listing, ordering = "ack", "ack_node_pool", "DescribeClusterNodes", "ModifyClusterNodePool"
    drains = True

    def __init__(self, rig, dice):
        self.rig, self._taken, self._late_until = rig, {}, 0
        size, zones = dice.choice([1, 2, 3, 3, 4, 5, 6, 8]), dice.choice([1, 1, 2, 3])
        self.kind = dice.choice(["plain", "plain", "autoscaled", "autoscaled", "spot", "subscription", "attached"])
        self.reaches_kubernetes = dice.random() < 0.7
        self.first = GENERAL | OLD | {"vswitch_ids": [f"vsw-{zone + 1}" for zone in range(zones)]}
        self.first |= dice.choice([{}, {"multi_az_policy": "BALANCE"}]) if zones > 1 else {}
        self.first |= {"spot": {"spot_strategy": "SpotAsPriceGo"}, "subscription": SUBSCRIPTION}.get(self.kind, {})
        self._headroom = dice.choice([0, 1, 5])
        self.first |= self._sized(size)
        rig.changed("ack_cluster", CLUSTER)
        rig.changed(self.module, self.first)
        if self.kind == "attached":
            rig.changed("ack_nodes", cluster="prod", node_pool="general", instance_ids=["i-own"], reinstall=True)
            self.first |= self._sized(size + 1)
        if self.kind != "autoscaled" and dice.random() < 0.3:
            self.first = without(self.first, "desired_size")
        self.pool, self._cluster = rig.pool(), rig.cluster()
        rig.settings.drain_seconds, rig.settings.node_time_spread = 400, dice.choice([0, 0.5, 0.9])
        rig.settings.join_seconds, rig.settings.leave_seconds = dice.choice([(0, 0), (0, 0), (60, 20)])

    def _sized(self, size):
        if self.kind == "autoscaled":
            return {"auto_scaling": {"enable": True, "min_instances": size, "max_instances": size + self._headroom}}
        return {"desired_size": size}

    def edit(self, dice):
        edited = self.first | {
            name: value for each in dice.sample(EDITS, 2)[: dice.randint(1, 2)] for name, value in each.items()
        }
        if (size := self.size_for(edited, 0)) and dice.random() < 0.25:
            edited |= self._sized(max(1, size + dice.choice([-2, -1, 1, 2])))
        return edited

    def consent(self, dice):
        return {"force": dice.random() < 0.6}

    def size_for(self, options, had):
        if scaling := options.get("auto_scaling"):
            return min(max(had, scaling["min_instances"]), scaling["max_instances"])
        return options.get("desired_size", had)

    def limits_differ(self, earlier, options):
        """New limits end a roll, and its extra nodes are then the autoscaler's."""
        return earlier.get("auto_scaling") != options.get("auto_scaling")

    def pace(self, options, size):
        """Subscriptions that are given no pace are reinstalled one at a time."""
        pace = Pace.of(options, size, usual_surge=1)
        return pace._replace(unavailable=1) if self._spares_subscriptions(options, size) else pace

    def _spares_subscriptions(self, options, size):
        paced = options.get("rollout", {}).keys() & {"max_surge", "max_unavailable"}
        return self.kind == "subscription" and not paced and size > 1 and self._only_software

    @property
    def _only_software(self):
        group = self.pool.record["scaling_group"]
        return all(group[name] == OLD[name] for name in HARDWARE)

    def stage(self, workload):
        self.rig.tamper(cluster="prod", workload="shop", fields=workload)

    def standing_faults(self):
        if not self.reaches_kubernetes:
            self.rig.inject("denied", "DescribeClusterUserKubeconfig", count=0)

    def kubernetes(self):
        return self.rig.clouds.kubernetes.cluster(self._cluster.id)

    def hear(self, call):
        """A node is out of service from the call that hands it to ACK's drain, until that task is over."""
        late = [fault.seconds for fault in self.rig.clouds.world.faults if fault.kind == "late" and fault.struck]
        self._late_until = max([self._late_until, *(self.rig.clock.time + seconds for seconds in late)])
        if call.status != 200 or call.action not in ("RemoveNodePoolNodes", "UpgradeClusterNodepool"):
            return
        named = json.loads(call.query.get("instance_ids", "[]")) or call.body["node_names"]
        for node in self.pool.nodes:
            if node["instance_id"] in named or node["node_name"] in named:
                self._taken[node["instance_id"]] = self._cluster.tasks[-1]

    def members(self):
        return {node["instance_id"] for node in self.pool.nodes}

    def ready(self):
        return {node["instance_id"] for node in self.pool.nodes if node["node_status"] == "Ready"}

    def failed(self):
        return {node["instance_id"] for node in self.pool.nodes if node["state"] == "failed"}

    def withdrawn(self, kubernetes):
        cordoned = {node["metadata"]["uid"] for node in kubernetes.nodes.values() if node["spec"].get("unschedulable")}
        cordoned = cordoned if self.reaches_kubernetes else set()  # after a failed drain. Nothing else shows that
        return cordoned | {machine for machine, task in self._taken.items() if task["state"] in ("running", "paused")}

    def bought(self):
        return self.rig.ack.machines.keys() - {"i-own"}

    def released(self):
        return set(self.rig.ack.released)

    def release(self, machine):
        ack = self.rig.ack
        ack.retained[:] = [each for each in ack.retained if each != machine]
        self.pool.nodes[:] = [node for node in self.pool.nodes if node["instance_id"] != machine]
        ack.released.append(machine)

    def is_kept_by(self, options):
        return self.kind == "subscription"

    def differences(self, machine, options):
        held = self.rig.ack.machines[machine]
        if machine == "i-own":
            return set()
        node = next((node for node in self.pool.nodes if node["instance_id"] == machine), held)
        same = {
            "instance_types": held["instance_type"] in options["instance_types"],
            "system_disk_size": held["system_disk_size"] == options["system_disk_size"],
            "image_id": node["image_id"] == options["image_id"],
            "key_pair": held["key_pair"] == options["key_pair"],
            "tags": {"key": "team", "value": options["tags"]["team"]} in held["tags"],
            "labels": options["labels"].items() <= self.pool.labels[machine].items(),
        }
        return {name for name, is_same in same.items() if not is_same}

    def needs_successor(self, machine, options, size):
        differences, pace = self.differences(machine, options), self.pace(options, size)
        reinstalls = not pace.surge or (self.kind == "subscription" and pace.unavailable)
        return bool(differences & HARDWARE or (differences & SOFTWARE and not reinstalls))

    def leftovers(self, options):
        """What a finished roll must have put back."""
        group, scaling = self.pool.record["scaling_group"], self.pool.record["auto_scaling"]
        found = [tag for tag in group["tags"] if tag["key"] == "cncloud.k8s/rolling"]
        found += options.get("auto_scaling", {}).items() - {
            (name, scaling[name]) for name in options.get("auto_scaling", ())
        }
        return found + list({group["multi_az_policy"]} - {options.get("multi_az_policy", "PRIORITY")})

    def sell_out(self, options, *, sold_out=True):
        for name in options["instance_types"]:
            self.rig.tamper(instance_type=name, sold_out_in=["*"] if sold_out else [])

    def is_sold_out(self, options):
        return not any(self.rig.ack.in_stock(name, "*") for name in options["instance_types"])

    def set_health(self, machine, *, up):
        fields = {"node_status": "Ready", "state": "running"} if up else {"node_status": "NotReady"}
        self.rig.tamper(node=machine, fields=fields)

    def in_order(self):
        return [node["instance_id"] for node in self.pool.nodes]

    @property
    def is_busy(self):
        """Also while it has accepted a change that does not show yet, which would overrule anybody else's."""
        return not self.pool.at_rest or self.rig.clock.time <= self._late_until

    def meddlers(self):
        spot = [self._reclaim] * 6 if self.kind == "spot" else []
        return [self._scale, self._scale, self._sicken, *spot]

    def _sicken(self, dice):
        trouble.sicken_a_node(self.rig, dice)
        return 0

    def _reclaim(self, _dice):
        self.rig.tamper(cluster="prod", node_pool="general", reclaimed=1)
        return 0

    def _scale(self, dice):
        """A colleague moves the size that is set, and an autoscaler stays within its limits."""
        scaling, change = self.pool.record["auto_scaling"], dice.choice([-1, 1, 1, 2])
        size = len(self.pool.nodes) + change
        if scaling["enable"]:
            allowed = scaling["min_instances"] <= size <= scaling["max_instances"]
        else:
            allowed = size > 1 and len(self.pool.nodes) == self.pool.record["scaling_group"]["desired_size"]
        if not allowed or (change < 0 and self.kind == "attached"):
            return 0
        before = len(self.pool.nodes)
        self.rig.tamper(cluster="prod", node_pool="general", nodes=size)
        return len(self.pool.nodes) - before if scaling["enable"] else change
