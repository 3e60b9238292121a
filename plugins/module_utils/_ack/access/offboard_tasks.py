"""Ending one person's access to every cluster of the account: ack_offboard."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..._core.documents import text_at
from ..._core.engine.driver import Work
from ..._core.engine.executor import execute
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import Denied, Failure, NotChecked, Refused
from ..._core.http.connection import REGION
from ..._core.schema.containers import StrList
from ..._core.schema.fields import Field
from ..._core.words import listed
from ..client.api import AckApi
from ..client.connection import CONNECTION
from ..client.lookups import Lookups
from ..cluster.model import Cluster, cluster_by_id
from ..scope import Scope
from .driver import AccessDriver
from .fields import ALL_CLUSTERS, UID
from .holders import NO_KUBECONFIG, kubeconfig_of
from .model import Access, read_access
from .plan import plan_offboarding
from .sight import sees_grants

if TYPE_CHECKING:
    from ..options import AckOffboardOptions

NO_API_SERVER = ("failed", "deleting", "deleted")
ONE_SLIP = 0.93  # by difflib's measure, in an ID of 16 digits or more


@dataclass
class _Place:
    """One cluster, through the endpoint of its own region."""

    api: AckApi
    cluster: Cluster
    uid: str

    def access(self) -> Access:
        return read_access(self.api, self.cluster.id, self.uid)

    def kubeconfig(self) -> str | None:
        """None if that may not be read."""
        try:
            return kubeconfig_of(self.api, self.cluster.id, self.uid)
        except Denied:
            return None

    def has_kubeconfig(self) -> bool:
        return self.kubeconfig() not in (None, *NO_KUBECONFIG)

    def work(self) -> Work:
        grants = [grant for grant in self.access().grants if not grant.is_owner]
        plan = plan_offboarding(self.uid, self.cluster.name, grants, kubeconfig=self.has_kubeconfig())
        return Work(plan, AccessDriver(Scope(self.api, self.cluster.id), self.uid, plan.target))

    def __str__(self) -> str:
        return f"cluster {self.cluster.name} in {self.api.region}"


def _places(home: AckApi, options: AckOffboardOptions) -> list[_Place]:
    run, account = home.run, home.run.account
    apis = {home.region: home}

    def api_of(region: str) -> AckApi:
        if region not in apis:
            apis[region] = AckApi(run, {**options, "region": region})
        return apis[region]

    listings = [home.clusters(everywhere=True), *(api_of(each).clusters() for each in options.get("regions", ()))]
    places = []
    for raw in {text_at(raw, "cluster_id"): raw for listing in listings for raw in listing}.values():
        cluster, api = Cluster(raw), api_of(text_at(raw, "region_id") or home.region)
        api.clusters_seen[cluster.id] = raw
        if cluster.status not in NO_API_SERVER:
            places.append(_Place(api, cluster, options["uid"]))
    run.api, run.account = home, replace(account, region=", ".join(sorted(apis)))
    return sorted(places, key=str)


def _refuse_the_caller(lookups: Lookups, uid: str) -> None:
    """ACK would take the roles and then refuse the kubeconfigs, with nobody left to finish."""
    try:
        caller = lookups.caller()
    except NotChecked:
        return
    if uid in (text_at(caller, name) for name in ("AccountId", "UserId", "RoleId")):
        raise Refused(f"uid: {uid} is the account itself or the caller, and ACK revokes the kubeconfig of neither.")


def _doubt_if_unknown(lookups: Lookups, uid: str) -> None:
    """For an ID of which ACK has no trace. One that RAM lacks too was deleted there, or is mistyped."""
    try:
        names = lookups.principals("user") | lookups.principals("role")
    except NotChecked:
        return
    if uid in names:
        return
    unknown = f"{uid} has no access, and is no user or role of this account."
    if close := difflib.get_close_matches(uid, names, n=1, cutoff=ONE_SLIP):
        raise Refused(f"uid: {unknown} Did you mean {close[0]} ({names[close[0]]})?")
    lookups.run.warn(f"{unknown} Check the ID and the credentials.")


def _left_on(place: _Place, *, selected: bool, previewed: bool) -> Iterator[str]:
    """In a preview, what the plan would leave."""
    grants = place.access().grants
    if any(grant.is_owner for grant in grants):
        yield (
            f"{place}: it created the cluster, and ACK lets it keep the role admin. Disable it in RAM, and delete "
            f"the ClusterRoleBinding that names {place.uid} in Kubernetes."
        )
    if place.kubeconfig() is None:
        yield f"{place}: its kubeconfig was not checked. The caller needs the policy AliyunCSFullAccess."
    held = [str(grant) for grant in grants if not grant.is_owner] + ["a kubeconfig"] * place.has_kubeconfig()
    if held and not (selected and previewed):
        yield f"{place}: it still has {listed(held)}." + ("" if selected else f" Add {place.api.region} to regions.")


def _hidden(run: Run, lookups: Lookups, places: list[_Place]) -> Iterator[str]:
    """For the clusters on which no role has shown."""
    sight = [(place, sees_grants(place.api, place.cluster.id, lookups)) for place in places]
    if unknown := [place.cluster.name for place, sees in sight if sees is None]:
        run.result["not_checked"].append(
            f"Roles on {listed(unknown)}: none shows, which proves nothing unless the caller is an admin there. "
            "STS could not be asked: see sts_endpoint."
        )
        run.warn(run.result["not_checked"][-1])
    for place in (place for place, sees in sight if sees is False):
        yield f"{place}: its roles were not checked, as ACK shows them only to an admin. Rerun with an admin's key."


def _offboard(run: Run, options: AckOffboardOptions) -> None:
    home, uid = AckApi(run, options), options["uid"]
    lookups = Lookups(home)
    run.result.update(clusters=[], remaining=[], not_checked=[])
    _refuse_the_caller(lookups, uid)
    places = _places(home, options)
    selected = [place for place in places if place.api.region in options.get("regions", [place.api.region])]
    run.result["clusters"] = [place.cluster.name for place in selected]
    hidden = list(_hidden(run, lookups, [place for place in places if not place.access().grants]))
    everywhere = plan_offboarding(uid, ALL_CLUSTERS, read_access(home, "", uid).on_all_clusters, kubeconfig=False)
    works = [Work(everywhere, AccessDriver(Scope(home), uid, everywhere.target)), *(each.work() for each in selected)]
    traces = any(work.plan.action for work in works) or any(place.kubeconfig() == "revoked" for place in places)
    if not traces:
        _doubt_if_unknown(lookups, uid)
    failure = None
    try:
        execute(run, [works])
    except Refused:
        raise
    except Failure as error:
        failure = error
    run.refresh()
    remaining = run.result["remaining"] = hidden
    for place in places:
        remaining += _left_on(place, selected=place in selected, previewed=works[0].previewed)
    access = read_access(home, "", uid)
    if access.on_all_clusters and not works[0].previewed:
        remaining.append(f"It still has {listed([each.role_name for each in access.on_all_clusters])} on all clusters.")
    for unlisted in sorted(set(access.clusters) - {ALL_CLUSTERS, *(place.cluster.id for place in places)}):
        if (cluster := cluster_by_id(home, unlisted)) and cluster.status not in NO_API_SERVER:
            remaining.append(f"{cluster}: it has roles there, and ACK did not list it. Add its region to regions.")
    if failure or remaining:
        message = "\n".join([f"The access of {uid} has not ended.", *remaining, *([str(failure)] if failure else [])])
        raise failure.reworded(message) if failure else Failure(message)


OFFBOARD = Task(
    (
        UID,
        Field(
            "regions",
            StrList(1, item=REGION),
            "The regions whose clusters are changed. All when omitted. Access that remains elsewhere fails the task.",
        ),
        *CONNECTION,
    ),
    _offboard,
)
