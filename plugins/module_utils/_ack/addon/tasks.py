"""Observing add-ons and planning for them, and the task that does only that: ack_addon."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from ..._core.documents import Document
from ..._core.engine.driver import Work
from ..._core.engine.executor import execute
from ..._core.engine.jobs import drive
from ..._core.engine.plan import Plan
from ..._core.engine.run import Run
from ..._core.engine.task import Task
from ..._core.errors import Failure, Problems, Refused
from ..._core.schema.fields import Field
from ..._core.schema.nesting import inherit
from ..._core.schema.scalars import BOOL
from ..client.api import NO_ADDON, AckApi
from ..client.connection import CONNECTION
from ..cluster.model import cluster_unless_gone
from ..fields import CLUSTER
from ..scope import Scope, usable
from .driver import AddonDriver
from .fields import ADDON_FIELDS
from .model import Addon, catalogue, installed_addon, offer_for, same_version
from .plan import plan_addon, target_of

if TYPE_CHECKING:
    from ..options import AckAddonOptions, AddonOptions, ClusterOptions


def own_addons(cluster: ClusterOptions) -> list[AddonOptions]:
    """The option `addons` of a cluster, as if each were a task. A disabled one keeps its key `disabled`."""
    return [inherit(cast("AddonOptions", addon), cluster) for addon in cluster.get("addons", [])]


def stays(wanted: AddonOptions) -> bool:
    return wanted["state"] == "present" and not dict(wanted).get("disabled")


def addon_works(scope: Scope, items: Sequence[AddonOptions]) -> list[Work]:
    """For a cluster that exists."""
    problems, works = Problems(), []
    for wanted in items:
        name = wanted["name"]
        with problems:
            if not dict(wanted).get("disabled"):
                work = _addon_work(scope, wanted)
                works.append(replace(work, plan=replace(work.plan, section=("addons", name))))
            elif installed_addon(scope.api, scope.id, name):
                raise Refused(f"add-on {name}: disabled is true, but it is installed. Uninstall it with ack_addon.")
    problems.refuse()
    return works


def _addon_work(scope: Scope, wanted: AddonOptions, *, redeploy: bool = False) -> Work:
    driver, absent = AddonDriver(scope, target_of(wanted["name"])), wanted["state"] == "absent"
    addon = drive(scope.run, driver.at_rest(deleting=absent), wanted["wait_timeout"])
    if addon and not absent:
        if addon.broken and not redeploy:
            mend = "Mend it with ack_addon and redeploy: true, or uninstall it with state: absent."
            failure = Failure(f"{addon} is in state {addon.status}. {mend}")
            return Work(Plan(driver.target), driver, failure=failure)
        driver.in_detail = redeploy or bool(wanted.get("config"))
        addon = driver.look()
    return Work(plan_addon(wanted, addon, _offer(scope, wanted, addon), redeploy=redeploy), driver)


def _offer(scope: Scope, wanted: AddonOptions, addon: Addon | None) -> Document | None:
    if bool(addon) == (wanted["state"] == "absent"):
        return offer_for(catalogue(scope.api, cluster_id=scope.id), wanted["name"])
    if addon and not same_version(wanted.get("version", addon.version), addon.version):
        # A version that has left the catalogue is answered as not found, so the newest is asked for then.
        describe = partial(scope.api.find, NO_ADDON, "DescribeAddon", addon.name, cluster_id=scope.id)
        return describe(version=addon.version) or describe()
    return None


def _manage(run: Run, options: AckAddonOptions) -> None:
    if options.get("redeploy") and options["state"] == "absent":
        raise Refused("redeploy: an add-on that is uninstalled cannot be deployed again. Leave redeploy or state out.")
    api = AckApi(run, options)
    run.result["addon"] = None
    cluster = cluster_unless_gone(api, options["cluster"], only_deletes=options["state"] == "absent")
    if cluster is None:
        return
    scope = Scope(api, usable(api, cluster, options["wait_timeout"]).id)
    work = _addon_work(scope, options, redeploy=options.get("redeploy", False))
    execute(run, [[work]])
    if options["state"] == "present":
        run.result["addon"] = work.view(cast("AddonDriver", work.driver).view())


_REDEPLOY = Field(
    "redeploy",
    BOOL,
    "Has ACK deploy an installed add-on again, with the configuration that it has. This mends one whose latest "
    "change failed, and may restart its pods. Always a change.",
)
ADDON = Task((CLUSTER, *ADDON_FIELDS, _REDEPLOY, *CONNECTION), _manage)
