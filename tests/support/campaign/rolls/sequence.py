"""Plays one seed: a pool or group is edited, and rolled in trouble a few times, then in peace."""

import random
from collections import Counter
from dataclasses import dataclass, field

from .. import trouble
from ..sequence import NEVER, UNTIL_ALL_IS_QUIET
from .causes import CAUSES
from .group import Group
from .judge import Judge
from .pace import draw_rollout
from .pool import Pool

MOST_CALM_RUNS = 16  # a canary of one node in each, and a few causes


@dataclass
class Rolls:
    rig: object
    seed: int
    tally: Counter = field(default_factory=Counter)
    log: list = field(default_factory=list)

    def play(self):
        rig, dice = self.rig, random.Random(self.seed)
        trouble.choose_settings(rig, self.seed)
        rig.settings.key_id_spelling = "KeyId"  # under the other, every purchase through epc is red
        self.dice, self.site = dice, (Group if self.seed % 2 else Pool)(rig, dice)
        rig.wait(UNTIL_ALL_IS_QUIET)
        site, edited = self.site, self.site.edit(dice)
        self.log += [rig.settings, site.kind]
        rolling = {"roll_nodes": True, "wait_timeout": 1500} | site.consent(dice) | draw_rollout(dice)
        self._set_the_scene(edited)
        self.judge = Judge(site, self.log)
        self._declare(edited | rolling)
        self._troubled_runs(dice.randint(1, 3))
        if dice.random() < 0.25:
            self.tally["rollbacks"] += 1
            self._declare(site.first | rolling)
            self._troubled_runs(dice.randint(0, 2))
        self.tally[f"{site.cloud} ended {self._calm_runs()}"] += 1
        return self.tally

    def _set_the_scene(self, edited):
        site, dice, size = self.site, self.dice, len(self.site.members())
        replicas = dice.choice([size, 2 * size, 3])
        budgets = [{}, {}, *[{"minAvailable": replicas - 1}] * 5, *[{"minAvailable": replicas // 2}] * 5]
        workload = {"replicas": replicas, "kind": dice.choice(["Deployment", "StatefulSet"])}
        workload |= dice.choice([*budgets, {"minAvailable": replicas}])
        if edited["image_id"] != site.first["image_id"] and dice.random() < 0.15:
            workload["failsOnImage"] = edited["image_id"]
        site.stage(workload)
        self.log.append(workload)
        if dice.random() < 0.12:
            site.set_health(dice.choice(site.in_order()), up=False)
            self.log.append("a node is down")

    def _declare(self, options):
        self.log.append({name: value for name, value in options.items() if name != "kubeconfig"})
        self.judge.declare(options)

    def _troubled_runs(self, count):
        for _run in range(count):
            self._troubled_run()
            self.rig.wait(self.dice.choice([0, 0, 30, UNTIL_ALL_IS_QUIET]))
            if self.dice.random() < 0.2:
                self.tally["ordinary runs"] += 1
                self._run(roll_nodes=False)

    def _troubled_run(self):
        rig, dice = self.rig, self.dice
        trouble.inject_faults(rig, dice)
        for fault in rig.clouds.world.faults:  # a roll is long, so they also strike far into it
            fault.skip += dice.choice([0, dice.randint(0, 8), dice.randint(0, 60 if fault.action == "*" else 20)])
        if dice.random() < 0.4:
            rig.inject(
                "lost_reply", "writes", count=dice.randint(1, 4), skip=dice.randint(0, 6), every=dice.randint(1, 3)
            )
        if dice.random() < 0.25:
            kinds = [
                "node_failed",
                "partial_stock",
                *(["node_not_ready", "node_unregistered"] * (self.site.cloud == "ack")),
            ]
            rig.inject(dice.choice(kinds), self.site.ordering, skip=dice.randint(0, 3))
        kill = dice.choice([{"after": dice.randint(1, 150)}, {"after": dice.randint(1, 12), "only_writes": True}, {}])
        self._run(meddles_after=dice.choice([dice.randint(1, 15), dice.randint(1, 80), NEVER]), **kill)

    def _run(self, *, after=NEVER, meddles_after=NEVER, **more):
        rig, site, hear = self.rig, self.site, self.rig.clouds.observe
        meddlers_dice = random.Random(self.dice.random())

        def hear_and_meddle():
            hear()
            if len(rig.clouds.calls) == meddles_after:
                rig.clouds.world.later(0.01, lambda: self._meddle(meddlers_dice))

        faults, rig.clouds.observe = list(rig.clouds.world.faults), hear_and_meddle
        self.judge.begin_run(rolls=more.get("roll_nodes", True))
        site.standing_faults()
        rig.move_to_another_controller()
        self.log.append(f"RUN {more}, killed after {after}")
        result = rig.cut_off(site.module, self.judge.course.options, after=after, **more)
        self.log.append(
            [(each.kind, each.action, each.skip, each.seconds, each.struck) for each in faults if each.struck]
        )
        self.log.append("killed" if result is None else f"{result.get('msg', 'green')} {result.warned}")
        self.tally.update(runs=1, cut_off=result is None, faults=sum(each.struck for each in faults))
        rig.clouds.observe = hear
        rig.heal()
        self.judge.judge_run(result)
        return result

    def _meddle(self, dice):
        """While the task sleeps. A pool takes nobody's change while it is busy."""
        site = self.site
        if site.is_busy:
            self.rig.clouds.world.later(1, lambda: self._meddle(dice))
            return
        meddler = dice.choice([*site.meddlers(), *site.meddlers(), self._sell_out])
        change = meddler(dice)
        self.log.append(f"{self.rig.clock.time:.0f} MEDDLED {meddler.__name__} {change}")
        self.tally["meddled"] += 1
        self.judge.scaled(change)

    def _sell_out(self, _dice):
        self.site.sell_out(self.judge.course.options)
        return 0

    def _calm_runs(self):
        """Gives how the roll ended. Each cause is then taken away, which shows that nothing else was in the way."""
        judge, causes = self.judge, []
        for _run in range(MOST_CALM_RUNS):
            self.rig.wait(UNTIL_ALL_IS_QUIET)
            outdated = judge.outdated()
            result = self._run()
            if result.get("failed"):
                causes.append(self._end_the_cause(result["msg"]))
                assert causes.count(causes[-1]) < 3, f"it is still red after its cause has gone: {result['msg']}"
            elif judge.outdated():
                assert judge.outdated() != outdated or result["changed"], "a canary is green, and took no node"
            else:
                break
        self.rig.wait(UNTIL_ALL_IS_QUIET)
        judge.judge_end()
        assert not self._run()["changed"], "a rerun of a finished roll changed something"
        return f"red ({causes[0]})" if causes else "in step"

    def _end_the_cause(self, message):
        for cause in CAUSES:
            if (options := cause(self.judge, message)) is not None:
                self.judge.look()
                if options:
                    self._declare(self.judge.course.options | options)
                return cause.__name__
        raise AssertionError(f"red without faults, and the sandbox shows no such cause: {message}")
