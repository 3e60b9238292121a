"""One random sequence of declarations, faults and kills, and the invariants that it must keep.

The verdict comes from the sandbox's own records, never from what a module reports.
"""

import random
import re
from collections import Counter
from dataclasses import dataclass, field

from .samples import BUY, CLUSTER, MACHINES

FAULTS = (
    *("throttle", "denied", "expired_token", "skewed_clock", "busy", "error_before", "error_after", "lost_request"),
    *("lost_reply", "html", "truncated", "late", "late_nodes", "dropped", "task_failed", "partial_stock"),
    *("node_failed", "node_refused"),
)
# What may keep a rerun without faults from converging. Each names the obstacle and its remedy.
BLOCKERS = re.compile(
    r"Set force: true|delete_instances must be stated|is in state (failed|delete_failed)|was not found"
    r"|has \d+ of \d+ nodes|forget_order|Did not join"
)


@dataclass
class Step:
    module: str
    options: dict

    def __getitem__(self, name):
        return self.options.get(name)

    @property
    def absent(self):
        return self["state"] == "absent"


@dataclass
class Sequence:
    rig: object
    seed: int
    tally: Counter = field(default_factory=Counter)
    log: list = field(default_factory=list)

    def __post_init__(self):
        self.dice = random.Random(self.seed)
        self.most = Counter()  # by group or pool: the most nodes that a declaration under way asked for

    def play(self):
        rig, dice = self.rig, self.dice
        rig.settings.operation_seconds = dice.choice([0.2, 5, 40])
        rig.settings.one_operation, rig.settings.late_labels = dice.random() < 0.3, dice.random() < 0.3
        rig.changed("ack_cluster", CLUSTER)
        for _ in range(dice.randint(4, 7)):
            self._play_step(dice.choices([self._cluster, self._pools, self._group], [1, 3, 4])[0]())
        return self.tally

    def _cluster(self):
        dice = self.dice
        options = CLUSTER | {"name": dice.choice(["prod", "test"]), "tags": {"n": str(dice.randint(1, 3))}}
        return Step("ack_cluster", options | self._fate(0.3))

    def _pools(self):
        dice, pools = self.dice, []
        for name in dice.sample(["a", "b", "c"], dice.randint(1, 3)):
            fixed = {"desired_size": dice.randint(0, 4), "auto_scaling": {"enable": False}}
            scaled = {"auto_scaling": {"enable": True, "min_instances": dice.randint(0, 2), "max_instances": 4}}
            labels = {"labels": {"n": str(dice.randint(1, 3))}}
            pools.append({"name": name, **MACHINES, **dice.choice([fixed, fixed, scaled]), **labels})
        if len(pools) == 1:
            return Step("ack_node_pool", {"cluster": "prod", **pools[0], **self._fate(0.3)})
        options = {"cluster": "prod", "pools": pools, "purge": dice.random() < 0.3}
        return Step("ack_node_pool_set", options | self._fate(0.1))

    def _group(self):
        dice = self.dice
        options = BUY | {"name": dice.choice(["train", "infer"]), "count": dice.randint(0, 5)}
        return Step(
            "kce_epc_nodes", options | self._fate(0.15) | {"delete_instances": dice.choice([None, True, False])}
        )

    def _fate(self, absent):
        return {"state": "absent" if self.dice.random() < absent else "present", "force": self.dice.random() < 0.6}

    def _play_step(self, step):
        rig, dice = self.rig, self.dice
        self.log.append(step)
        before = self._holdings()
        self.most = Counter({name: len(nodes) for name, nodes in before["sized"].items()}) | self._sizes(step)
        bought = len(rig.kingsoft.bought)
        rig.clouds.observe = self._never_more_than_declared
        for _ in range(dice.randint(0, 2)):
            self._troubled_run(step)
            rig.wait(dice.choice([0, 0, 30]))
        rig.heal()
        rig.wait(4000)
        self._calm_run(step)
        rig.wait(4000)
        self._never_more_than_declared()
        rig.clouds.observe = lambda: None
        missing = step["count"] - len(before["sized"].get(step["name"], ())) if step["count"] else 0
        assert len(rig.kingsoft.bought) - bought <= max(0, missing), "more machines were bought than were missing"
        self._nothing_lost_without_consent(step, before)

    def _troubled_run(self, step):
        rig, dice = self.rig, self.dice
        rig.heal()
        for kind in dice.sample(FAULTS, dice.randint(0, 3)):
            seconds = 1200 if kind == "skewed_clock" else dice.choice([2, 15, 100, 1000])
            details = {"count": dice.choice([1, 1, 3]), "skip": dice.choice([0, 0, 0, 1, 4]), "seconds": seconds}
            rig.inject(kind, dice.choice(["*", "writes", "writes"]), nodes=dice.randint(0, 2), **details)
        after = dice.choice([dice.randint(1, 6), dice.randint(1, 25), 10**6, 10**6])
        self.log.append(("troubled", list(rig.clouds.world.faults), after))
        result = rig.cut_off(step.module, step.options, after=after)
        self.log.append(result and (result.get("msg"), result.writes))
        self.tally.update(runs=1, cut_off=result is None, faults=sum(each.struck for each in rig.clouds.world.faults))
        if result is not None:
            self._judge(step, result)

    def _calm_run(self, step):
        preview = self.rig.run(step.module, step.options, check=True)
        result = self.rig.run(step.module, step.options)
        self.log.append(("calm", result.get("msg"), result.writes))
        self.tally.update(runs=2, blocked=bool(result.get("failed")))
        self._judge(step, result)
        verdicts = [(each.get("failed", False), each["changed"], each["changes"]) for each in (preview, result)]
        # Whether the cloud will mend a pool's failed nodes when asked again is not for a preview to know.
        retried = result.writes and re.search(r"has \d+ of \d+ nodes", result.get("msg", ""))
        partly = result.get("failed") and result.writes and preview.get("failed")
        assert verdicts[0] == verdicts[1] or retried or partly, "check mode did not predict the real run"
        if result.get("failed"):
            assert BLOCKERS.search(result["msg"]), "a rerun without faults failed, and named no obstacle"
        else:
            self.rig.ok(step.module, step.options)

    def _judge(self, step, result):
        if result.applied:
            assert result["changed"], "a write was applied and the result says unchanged"
        if not result.get("failed"):
            assert self._matches(step), "the task is green and the cloud does not match"

    def _pool_declarations(self, step):
        return {"ack_node_pool": [step.options], "ack_node_pool_set": step["pools"]}.get(step.module, [])

    def _sizes(self, step):
        if step.absent:
            return Counter()
        pools = {pool["name"]: pool.get("desired_size", 4) for pool in self._pool_declarations(step)}
        return Counter(pools | ({step["name"]: step["count"]} if step["count"] else {}))

    def _clusters(self, name):
        return [each for each in self.rig.ack.clusters.values() if each.record["name"] == name]

    def _live_pools(self):
        return [pool for cluster in self._clusters("prod") for pool in cluster.pools.values()]

    def _holdings(self):
        rig = self.rig
        groups = {name: [node["InstanceId"] for node in rig.members(name)] for name in ("train", "infer")}
        return {
            "clusters": {each.id: (each.record["name"], len(each.nodes)) for each in rig.ack.clusters.values()},
            "pools": {pool.id: (pool.name, len(pool.nodes)) for pool in self._live_pools()},
            "sized": groups | {pool.name: pool.nodes for pool in self._live_pools()},
            "given_back": len(rig.kingsoft.given_back),
        }

    def _never_more_than_declared(self):
        now = self._holdings()
        for kind in ("clusters", "pools"):
            names = [name for name, _nodes in now[kind].values()]
            self.tally["duplicates"] += len(names) - len(set(names))
        self.tally["surplus"] += sum(len(nodes) > self.most[name] for name, nodes in now["sized"].items())

    def _nothing_lost_without_consent(self, step, before):
        after = self._holdings()
        assert self.tally["duplicates"] + self.tally["surplus"] == 0, "there was more than was declared"
        lost = {
            kind: [before[kind][key] for key in before[kind].keys() - after[kind]] for kind in ("clusters", "pools")
        }
        for name, nodes in lost["clusters"]:
            assert (step.module, step["name"], step.absent) == ("ack_cluster", name, True)
            assert step["force"] or not nodes
        for name, nodes in () if lost["clusters"] else lost["pools"]:
            listed = name in [pool["name"] for pool in self._pool_declarations(step)]
            assert step.absent if listed else step["purge"]
            assert step["force"] or not nodes
        for name in ("train", "infer"):
            if set(before["sized"][name]) - set(after["sized"][name]):
                assert (step["name"], step["delete_instances"] is None) == (name, False)
                assert step.absent or (step["force"] and len(after["sized"][name]) >= step["count"])
        assert after["given_back"] == before["given_back"] or step["delete_instances"] is True

    def _matches(self, step):
        if step.module == "kce_epc_nodes":
            phases = [node["Status"]["Phase"] for node in self.rig.members(step["name"])]
            return phases == ["Running"] * (0 if step.absent else step["count"])
        if step.module == "ack_cluster":
            found = [(each.record["state"], each.record["tags"]) for each in self._clusters(step["name"])]
            tag = {"key": "n", "value": step["tags"]["n"]}
            return [(state, tag in tags) for state, tags in found] == ([] if step.absent else [("running", True)])
        live = {pool.name: pool for pool in self._live_pools()}
        wanted = self._pool_declarations(step)
        if step["purge"] and live.keys() - {pool["name"] for pool in wanted}:
            return False
        return all(
            pool["name"] not in live if step.absent else _pool_is(live.get(pool["name"]), pool) for pool in wanted
        )


def _pool_is(pool, wanted):
    if pool is None or pool.state != "active":
        return False
    working = sum(node["state"] == "running" for node in pool.nodes)
    scaling = wanted["auto_scaling"]
    return (
        pool.record["kubernetes_config"]["labels"] == [{"key": "n", "value": wanted["labels"]["n"]}]
        and scaling.items() <= pool.record["auto_scaling"].items()
        and (working >= scaling["min_instances"] if scaling["enable"] else working == wanted["desired_size"])
    )
