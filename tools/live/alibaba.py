"""The life cycle on Alibaba Cloud: a Basic cluster with one node, and what can be tried on it for nothing."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from ansible_collections.cncloud.k8s.plugins.module_utils._ack.client.api import AckApi
from ansible_collections.cncloud.k8s.plugins.module_utils._ack.client.connection import CONNECTION
from ansible_collections.cncloud.k8s.plugins.module_utils._core.documents import Document, dig, text_at
from ansible_collections.cncloud.k8s.plugins.module_utils._core.engine.run import Run
from ansible_collections.cncloud.k8s.plugins.module_utils._core.engine.task import Task
from ansible_collections.cncloud.k8s.plugins.module_utils._core.schema.containers import StrList
from ansible_collections.cncloud.k8s.plugins.module_utils._core.schema.fields import Field
from ansible_collections.cncloud.k8s.plugins.module_utils._core.schema.scalars import ID, TEXT, Cidr

from .account import look_at_holdings
from .incidents import try_status
from .kubernetes import try_temporary_kubeconfig
from .outdated import compare_with_pool
from .repair import try_repair
from .roll import try_roll
from .trial import Trial, code_of

SETTINGS = (
    Field("vpc_id", ID, "A VPC that you have.", required=True),
    Field("vswitch_id", ID, "A vSwitch in it.", required=True),
    Field("instance_types", StrList(1, 10), "The node is of the first type that is in stock.", required=True),
    Field("key_pair", TEXT, "A key pair for the node.", required=True),
    Field("pod_cidr", Cidr(), "A network for pods, outside the VPC's.", required=True),
    Field("zone_id", ID, "The vSwitch's zone."),
    Field("uid", ID, "A RAM user, who gets roles on the new cluster for a moment."),
)
DISK_GIB, POOL, POLICY = 40, "trial", "ACKAllowedRepos"
LABELS = {"purpose": "acceptance"}
BILLED_WITH_THE_CLUSTER = ("SLB", "SLS_Data", "SLS_ControlPlane")


@dataclass
class Alibaba(Trial):
    CLOUD = "Alibaba"
    may_yet_show: bool = False  # the request for the cluster may have left, and no cluster has been seen

    def purchases(self) -> list[str]:
        return [
            "1 ACK cluster of the Basic edition, with the private load balancer of its API server",
            f"1 pay-as-you-go ECS instance ({' or '.join(self.settings['instance_types'])}) with a {DISK_GIB} GiB disk",
            "1 more such instance, which takes its place in a roll",
        ]

    @property
    def _stack(self) -> Document:
        given = self.settings
        network = {"vswitch_ids": [given["vswitch_id"]]}
        cluster = {"name": self.name, "cluster_spec": "ack.standard", "vpc_id": given["vpc_id"], **network}
        cluster |= {"pod_cidr": given["pod_cidr"], "endpoint_public_access": False, "deletion_protection": False}
        pool = {"name": POOL, "desired_size": 1, "instance_charge_type": "PostPaid", "labels": LABELS, **network}
        pool |= {"instance_types": given["instance_types"], "key_pair": given["key_pair"], "system_disk_size": DISK_GIB}
        return {"cluster": cluster, "node_pools": [pool]}

    def preview(self) -> Document:
        return self.run("ack_stack", self._stack, check=True)

    def live(self) -> None:
        self.may_yet_show = True
        created = self.step("create a cluster with one node", "ack_stack", self._stack)
        self.may_yet_show = dig(created, "error.kind") == "unknown_outcome"
        self._examine_pool(created)
        if created.get("failed"):
            return
        self.settled("rerun", "ack_stack", self._stack)
        self._examine_cluster(created["cluster"])
        try_temporary_kubeconfig(self, created["cluster"]["id"])
        look_at_holdings(self, created["cluster"]["id"])
        relabelled = {"cluster": self.name, "name": POOL, "labels": {"purpose": "changed"}}
        if not self.step("change the pool's labels", "ack_node_pool", relabelled).get("failed"):
            self.find("`update_nodes` brings", True, "The node was listed under its new label.")
        self._examine_machine()
        compare_with_pool(self, POOL)
        try_repair(self)
        try_status(self, POOL)
        self._try_patterns()
        self._try_kubelet()
        self._try_autoscaler()
        try_roll(self, POOL, DISK_GIB + 1)
        self._try_policy()
        if "uid" in self.settings:
            self._try_access()
            self._look_at_kubeconfigs()
        emptied = {"cluster": self.name, "name": POOL, "desired_size": 0, "force": True}
        emptied["auto_scaling"] = {"enable": False}
        # The last node's drain can hang on CoreDNS's disruption budget, as it can when the pool is deleted.
        if not self.step("shrink the pool", "ack_node_pool", emptied).get("failed"):
            self.find("Removing a node lowers", True, "The pool read back with a size of 0.")
        if not self.failures:
            self.find("A finished operation shows in reads", True, "Each operation of this run was read back in time.")

    def _examine_pool(self, created: Document) -> None:
        found = self.run("ack_node_pool_info", {"cluster": self.name, "name": POOL}).get("node_pools")
        if not found or found[0]["status"] != "active":
            return
        pool, types = found[0], self.settings["instance_types"]
        if pool["instance_types"] != types or pool["labels"] != LABELS or pool["tags"]:
            self.find("Lists keep their order", False, "The pool's types, labels or tags did not read back as sent.")
        elif len(types) > 1:
            self.find("Lists keep their order", True, "The pool's types, labels and tags read back as sent.")
        else:
            self.find(
                "Lists keep their order", None, "Labels and tags read back as sent. Give two types to try the order."
            )
        if created.get("failed"):
            return
        self.find("A node that is not Ready shows", None, f"With its node Ready, {pool['offline_nodes']} were offline.")
        self.find("A pool at rest has", None, "It held for desired_size. min_instances was not tried.")
        again = {"cluster": self.name, "name": "second", "instance_types": types, "image_type": pool["image_type"]}
        offered = "offers no image_type" not in self.run("ack_node_pool", again, check=True).get("msg", "")
        evidence = f"The pool's own image type was {'' if offered else 'not '}listed. No other was tried."
        self.find("A version's `images` list", None if offered else False, evidence)
        if pool["kubernetes_version"] is None:
            self.find("A pool's version is", False, "The pool reported no kubelet.")
        elif pool["kubernetes_version"] == created["cluster"]["kubernetes_version"]:
            self.find("A pool's version is", True, "The new pool reported the cluster's version for its kubelet.")

    def _examine_cluster(self, cluster: Document) -> None:
        if cluster["endpoint_public_access"] is False:
            self.find("`master_url` shows", None, "It showed a private cluster as private. No public one was tried.")
        else:
            self.find("`master_url` shows", False, "It did not show the private cluster as private.")
        self._look_from_another_region(cluster["region"])
        plugin = cluster["network_plugin"]
        self.find("A cluster's record lists flannel", plugin == "flannel", f"A flannel cluster read as {plugin}.")
        if "zone_id" not in self.settings:
            return

        def count_nodes(run: Run, options: Any) -> None:
            api, zones = AckApi(run, options), (self.settings["zone_id"], "no-such-zone")
            labels = (f"topology.kubernetes.io/zone={zone}" for zone in zones)
            run.result["counts"] = [len(api.nodes(cluster["id"], nodeLabels=label)) for label in labels]

        counts = self.perform(Task(CONNECTION, count_nodes), {}).get("counts")
        if counts == [1, 0]:
            self.find("`nodeLabels` filters", True, "The node was listed in its zone, and not in another.")
        elif counts and counts[1]:
            self.find("`nodeLabels` filters", False, "The node was listed in a zone that does not exist.")
        elif counts:
            self.find("`nodeLabels` filters", None, "The node was not listed in zone_id. That may be the wrong zone.")

    def _examine_machine(self) -> None:
        """It is a preview."""
        here = {"cluster": self.name, "name": POOL, "force": True}
        shrunk = self.run("ack_node_pool", here | {"desired_size": 0}, check=True)
        if "DescribeScalingInstances" in self.last:
            holds = False if "did not buy" in shrunk.get("msg", "") else None
            self.find("ESS lists a machine", holds, f"The node was {'not ' * (holds is False)}taken as bought.")
        source = dig(self.last["DescribeClusterNodes"][1], "nodes")[0].get("source", "")
        attached = any(word in source.lower() for word in ("attach", "manual"))
        self.find("Without ESS", False if attached else None, f"A bought node's source is {code_of(source)!r}.")

    def _try_patterns(self) -> None:
        """Only the pool's template changes, so nothing is bought."""
        here, pattern = {"cluster": self.name, "name": POOL}, {"instance_family_level": "EnterpriseLevel", "cores": 4}
        there = self.step("switch to instance patterns", "ack_node_pool", here | {"instance_patterns": [pattern]})
        back = self.step("switch back", "ack_node_pool", here | {"instance_types": self.settings["instance_types"]})
        if not (there.get("failed") or back.get("failed")):
            cleared = not (there["node_pool"]["instance_types"] or back["node_pool"]["instance_patterns"])
            self.find("An empty `instance_types`", cleared, f"The other list {'went' if cleared else 'stayed'}.")

    def _try_kubelet(self) -> None:
        kubelet = {"eviction_hard": {"memory.available": "400Mi"}}
        pool = {"cluster": self.name, "name": POOL, "kubelet_configuration": kubelet}
        result = self.step("change a threshold of the kubelet", "ack_node_pool", pool)
        if not result.get("failed"):
            self.find("around a change of its kubelet", True, "The tag was set and removed, and the node was Ready.")
        elif "ModifyClusterNodePool" in result["msg"]:
            self.find("around a change of its kubelet", False, "The change of the pool's tags was rejected.")

    def _look_from_another_region(self, region: str) -> None:
        other = "cn-beijing" if region == "cn-shanghai" else "cn-shanghai"
        result = self.run("ack_cluster", {"name": self.name, "state": "absent", "region": other}, check=True)
        found = f"exists in {region}" in result.get("msg", "")
        if found or not (result.get("failed") or result.get("warnings")):
            evidence = f"From another region the cluster was {'' if found else 'not '}listed."
            self.find("`DescribeClustersV1` without a region", found, evidence)

    def _try_autoscaler(self) -> None:
        here, classic = {"cluster": self.name}, "cluster-autoscaler"
        instant = self.step("turn on instant scaling", "ack_autoscaler", here | {"scaler_type": "goatscaler"})
        if instant.get("failed"):
            if "lists no add-on" in instant["msg"]:
                self.find("Instant scaling is listed", False, "ACK took the request, and listed no such add-on.")
            return
        listed = instant["autoscaler"]["addon"]
        self.find("Instant scaling is listed", listed == "ack-goatscaler", f"It was listed as {listed}.")
        wanted = here | {"scaler_type": classic, "cool_down_duration": "12m", "unneeded_duration": "7m"}
        switched = self.step(f"switch to {classic}", "ack_autoscaler", wanted)
        if not switched.get("failed"):
            self.find("The old autoscaler's add-on", True, f"{listed} was uninstalled, and {classic} took its place.")
            shown = not switched["unverified"]
            evidence = f"The add-on was installed, and {'showed' if shown else 'did not show'} two durations."
            self.find("Configuring the autoscaler installs", shown, evidence)
        elif "UnInstallClusterAddons" in switched["msg"] or "scaler_type has not changed" in switched["msg"]:
            self.find("The old autoscaler's add-on", False, "ACK kept the first autoscaler.")
        if not switched.get("failed"):
            self._try_pool_beside(classic)

    def _try_pool_beside(self, scaler: str) -> None:
        """The pool's one node is both its least and its most, so nothing is bought."""
        scaling = {"enable": True, "min_instances": 1, "max_instances": 1}
        pool = {"cluster": self.name, "name": POOL, "auto_scaling": scaling}
        if not self.step("let the pool scale", "ack_node_pool", pool).get("failed"):
            rival = self.run("ack_addon_info", {"cluster": self.name, "name": "ack-goatscaler"})
            if "addons" in rival:
                evidence = f"Beside {scaler}, ack-goatscaler was {'' if rival['addons'] else 'not '}installed."
                self.find("A pool that starts to scale", not rival["addons"], evidence)

    def _try_policy(self) -> None:
        here = {"cluster": self.name}
        library = self.run("ack_policy_info", here | {"available": True}).get("available", [])
        if "DescribePolicies" in self.last:
            evidence = f"{len(library)} names were read from it."
            self.find("`DescribePolicies` gives", POLICY in library, evidence)
        for name in ("gatekeeper", "policy-template-controller"):
            if self.step(f"install {name}", "ack_addon", here | {"name": name}).get("failed"):
                return
        policy = here | {"name": POLICY, "namespaces": ["default"], "match_namespaces": True}
        wanted = policy | {"action": "warn", "parameters": {"repos": ["registry.example.com/"]}}
        started = time.monotonic()
        deployed = self.step("deploy a policy", "ack_policy", wanted)
        if not deployed.get("failed"):
            seconds = time.monotonic() - started
            evidence = f"It was listed with its parameters. The whole step took {seconds:.0f} s."
            self.find("A deployed policy is listed", True if seconds <= 60 else None, evidence)
            self.step("change it", "ack_policy", policy | {"action": "deny"})
            self.step("delete it", "ack_policy", policy | {"state": "absent"})
        elif "parameters is not as wanted" in deployed["msg"]:
            self.find("A deployed policy is listed", False, "It was listed with other parameters.")

    def _try_access(self) -> None:
        user = {"cluster": self.name, "uid": self.settings["uid"]}
        viewer, developer = {"role_name": "admin-view"}, {"role_name": "dev", "namespace": "default"}
        granted = self.step("grant two roles", "ack_access", user | {"permissions": [viewer, developer]})
        if not granted.get("failed"):
            self.find("`admin-view` reads back", True, "It was granted and read back.")
            kept = self.step("revoke one", "ack_access", user | {"permissions": [developer]})
            if not kept.get("failed"):
                self.find("Revoking one role", True, "The role in a namespace stayed when the other was revoked.")
            elif "is not granted" in kept["msg"]:
                self.find("Revoking one role", False, "The role in a namespace went with the other.")
        elif "admin-view on the cluster is not" in granted["msg"] and len(dig(granted, "access.permissions")) == 2:
            self.find("`admin-view` reads back", False, "Two roles were listed, and none under that name.")
        if not granted.get("failed"):
            two = self.run("ack_access", user | {"permissions": [{"role_name": "dev"}, {"role_name": "ops"}]})
            evidence = f"Two presets on the cluster were {'not ' if two.get('failed') else ''}granted."
            self.find("two preset roles", not two.get("failed"), evidence)
        if not self.step("revoke all", "ack_access", user | {"state": "absent"}).get("failed"):
            again = self.run("ack_access", user | {"state": "absent"}, check=True)
            if text_at(self.last.get("GetCallerIdentity", (None, {}))[1], "IdentityType") not in ("", "Account"):
                evidence = f"The cluster's creator was {'not ' if again.get('failed') else ''}found to be its admin."
                self.find("sees its own grant", not again.get("failed"), evidence)

    def _look_at_kubeconfigs(self) -> None:
        """A revocation would also take the user's roles on all clusters, so it is only previewed."""
        preview = self.run("ack_offboard", {"uid": self.settings["uid"]}, check=True)
        if "ListUserKubeConfigStates" in self.last:
            read = "not checked" not in preview.get("msg", "")
            self.find("A user's list of kubeconfigs", None, f"It was {'' if read else 'not '}read. None was revoked.")

    def clean_up(self) -> bool:
        options = [{"resource_type": kind, "delete_mode": "delete"} for kind in BILLED_WITH_THE_CLUSTER]
        cluster = {"name": self.name, "delete_options": options}
        teardown = {"cluster": cluster, "node_pools": [{"name": POOL}], "state": "absent", "force": True}
        results = [self.step("delete the pool and the cluster", "ack_stack", teardown)]
        if results[0].get("failed"):
            results.append(self.step("delete the cluster with its pool", "ack_stack", teardown | {"node_pools": []}))
        if "DescribeInstances" in self.last and not any(result.get("failed") for result in results):
            confirmed = not any(result.get("unconfirmed_instance_ids") for result in results)
            self.find(
                "ECS stops listing", confirmed or None, f"The release was {'' if confirmed else 'not '}confirmed."
            )
        self.may_yet_show &= not any(result["changed"] for result in results)
        gone = self.run("ack_cluster_info", {"name": self.name}).get("clusters") == [] and not self.may_yet_show
        return gone and not any(result.get("retained_instance_ids") for result in results)
