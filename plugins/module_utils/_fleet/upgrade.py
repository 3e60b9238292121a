"""A cluster of a fleet that is upgraded: the task of role ack_upgrade, between two health gates."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal

from .._ack.client.api import AckApi
from .._ack.client.connection import CONNECTION
from .._ack.cluster.tasks import reference_of
from .._ack.scope import Scope, locked_cluster
from .._ack.upgrade.health import ClusterHealth
from .._ack.upgrade.tasks import CLUSTER_UPGRADE, blockers_of, upgrade_cluster
from .._ack.versions import matches, minor, numbers
from .._core.engine.driver import Work
from .._core.engine.jobs import drive
from .._core.engine.review.options import PLAN_FIELDS
from .._core.engine.run import Run
from .._core.engine.task import Task
from .._core.errors import Refused
from .._core.libraries import loading
from .._core.schema.fields import Options, Values
from .._nodes.fields import HEALTH_URLS
from .._nodes.findings import Finding
from .member import Member
from .outcome import Outcome

# What a host may set of the options of ack_cluster_upgrade.
HOSTS_OWN = ("node_pools", "max_parallelism", "ignore_warning_check", "force", "wait_timeout", "limits", "preflight")


def left_out(cluster: Options) -> str:
    """Why this entry of `clusters` has nothing to upgrade. Empty if it has."""
    options = cluster.get("options", {})
    if cluster["role"] != "ack":
        return "this collection upgrades no Kingsoft cluster"
    declared = options.get("cluster")
    state = isinstance(declared, dict) and declared.get("state")
    return "it is declared absent" if (state or options.get("state")) == "absent" else ""


@dataclass
class UpgradeMember(Member):
    stack: Values = field(default_factory=dict)  # the host's options of ack_stack, which say which cluster it is
    rollout: Values = field(default_factory=dict)
    stage: Literal["upgrade", "precheck", "soak"] = "upgrade"
    must_pass_rehearsal: ClassVar[bool] = True

    @classmethod
    def of(cls, member: Member, cluster: Options, fleet: Options) -> UpgradeMember:
        """`member` is the same host in an ordinary fleet."""
        stack, own = member.options, cluster.get("upgrade", {})
        if "cluster" not in stack and "template" not in stack:
            raise Refused("Its variables name no cluster. Give ack_cluster or ack_template.")
        if unknown := own.keys() - HOSTS_OWN:
            raise Refused(f"upgrade: {min(unknown)} is not allowed. It may hold: {', '.join(HOSTS_OWN)}.")
        given = {each.name: stack[each.name] for each in (*CONNECTION, *PLAN_FIELDS) if each.name in stack}
        given |= own | {"cluster": member.host, "kubernetes_version": fleet["upgrade_version"]}
        return cls(
            member.host,
            member.role,
            CLUSTER_UPGRADE.accept(given),
            member.account,
            member.wave,
            stack=stack,
            rollout={"health_urls": cluster.get("health_urls") or stack.get("rollout", {}).get("health_urls", [])},
            stage="precheck" if fleet.get("precheck_only") else "upgrade",
        )

    @property
    def task(self) -> Task[Any]:
        """A soak has no plan to review."""
        return replace(CLUSTER_UPGRADE, reports_changes=self.stage != "soak")

    def for_rehearsal(self) -> Member:
        return replace(self, options=super().for_rehearsal().options, stage="precheck")

    def for_soak(self, seconds: int) -> Member:
        return replace(self, rollout=self.rollout | {"soak": seconds}, stage="soak")

    def _perform(self, outcome: Outcome, run: Run, options: Any) -> None:
        outcome.previewed = False  # a refused upgrade is blocked, and has not drifted
        if self.stage == "precheck":
            run.check_mode = False  # it sees out what an earlier run started. blockers_of makes it a preview again
        api = AckApi(run, options)
        reference, declared = _declared_cluster(api, self.stack)
        timeout = options["wait_timeout"]
        cluster = locked_cluster(api, reference, timeout)
        outcome.cluster_ids, outcome.declares = [cluster.id], [(f"cluster {cluster.id}", None)]
        scope, goal = Scope(api, cluster.id), options["kubernetes_version"]
        urls = HEALTH_URLS.kind.protect(self.rollout["health_urls"], run.secrets)
        health = ClusterHealth(scope, cluster, self.rollout | {"health_urls": urls})
        ahead = numbers(cluster.version) > numbers(goal) and not matches(goal, cluster.version)
        try:
            if self.stage == "soak":
                health.note_workloads()
                drive(run, health.until_healthy(), timeout)
            elif ahead:
                run.check_mode |= self.stage == "precheck"
                outcome.findings.append(_notice(f"it runs {cluster.version} already, and is left as it is."))
            elif run.check_mode or self.stage == "precheck":
                self._precheck(scope, health, options | {"cluster": cluster.id})
            else:
                _upgrade(scope, health, options | {"cluster": cluster.id})
        finally:
            gaps = run.result.get("not_checked", [])
            outcome.findings += [Finding("not_checked", "the upgrade", each, severity="notice") for each in gaps]
        if declared and not ahead and not cluster.upgrades_itself and numbers(declared)[:2] < numbers(goal)[:2]:
            advice = f'Once it is upgraded, set kubernetes_version: "{minor(goal)}" there, or the next check fails.'
            outcome.findings.append(_notice(f"its variables still declare {declared}. {advice}"))

    def _precheck(self, scope: Scope, health: ClusterHealth, options: Any) -> None:
        if self.stage == "precheck":
            drive(scope.run, health.until_as_before(), options["wait_timeout"])
        if blockers := blockers_of(scope, options, asking_ack=self.stage == "precheck"):
            raise Refused(*blockers)


def _upgrade(scope: Scope, health: ClusterHealth, options: Any) -> None:
    """A cluster that has nothing left to do passes the gate too: an earlier run may have stopped at it."""
    run, review = scope.run, scope.run.review

    def review_and_note(works: Sequence[Work]) -> None:
        review(works)
        if works:
            health.note_workloads()

    run.review = review_and_note
    drive(run, health.until_as_before(), options["wait_timeout"])
    upgrade_cluster(scope, options)
    drive(run, health.until_healthy(), options["wait_timeout"])


def _notice(detail: str) -> Finding:
    return Finding("version_skew", "the cluster", detail, severity="notice")


def _declared_cluster(api: AckApi, stack: Any) -> tuple[str, str]:
    """Its name or ID, and the version that the host declares, if any."""
    if "template" not in stack:
        if not stack["cluster"].keys() & {"id", "name"}:
            raise Refused("Its variables name no cluster. Give ack_cluster a name or an id.")
        return reference_of(stack["cluster"]), stack["cluster"].get("kubernetes_version", "")
    with loading("PyYAML", "charset-normalizer"):
        from .._ack.tasks.template import from_template
    (reference, declaration), *others = from_template(api, stack)[1].items()
    if others:
        raise Refused("Its template concerns several clusters. Leave it out with --limit, and use ack_upgrade.")
    return reference, declaration.cluster.get("kubernetes_version", "") if declaration.cluster else ""
