"""The task kce_epc_host: the power, renewal and protection of machines, and the release of those in no cluster."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..._core.engine.driver import Work
from ..._core.engine.executor import execute, wait_for_earlier_operations
from ..._core.engine.jobs import drive
from ..._core.engine.plan import Target
from ..._core.engine.run import Run
from ..._core.engine.task import WAIT, Task, force, wait_timeout
from ..._core.errors import CloudError, Problems, Refused
from ..._core.schema.containers import StrList
from ..._core.schema.fields import Field
from ..._core.schema.scalars import Choice
from ..._core.words import listed
from ..care.driver import CareDriver
from ..care.fields import MACHINE_FIELDS, contradictions
from ..care.model import declared, known_differences
from ..care.plan import care_of, plan_settings
from ..client.api import KceApi, NoEndpoint
from ..client.connection import CONNECTION
from .driver import HostDriver
from .model import RELEASED, all_projects, hosts_by_id
from .plan import plan_host
from .subscriptions import is_subscribed

if TYPE_CHECKING:
    from ..options import KceEpcHostOptions

AT_ONCE = 20


def _works(run: Run, options: KceEpcHostOptions, drivers: Sequence[HostDriver]) -> list[Work]:
    def under_way() -> str | None:
        return next((text for driver in drivers for text in driver.check_at_rest()), None)

    drive(run, wait_for_earlier_operations(run, under_way), options["wait_timeout"])
    problems, works = Problems(), []
    for driver in drivers:
        host = driver.look()
        membership = driver.membership() if host and options.get("state", "started") != "started" else None
        with problems:
            works.append(Work(plan_host(options, driver.machine, host, membership), driver))
    problems.refuse()
    return works


def _projects_of(api: KceApi, machines: Sequence[str]) -> list[str]:
    """epc lists only the projects that are named, and a machine in another one must not pass for released."""
    missing = sorted(set(machines) - hosts_by_id(api, machines).keys())
    try:
        elsewhere = hosts_by_id(api, missing, all_projects(api)) if missing else {}
    except (CloudError, NoEndpoint) as error:
        api.run.result["unconfirmed_instance_ids"] = missing
        api.run.warn(
            f"Other projects were not searched for {listed(missing)}. If they are there, set project_ids. {error}"
        )
        return []
    return sorted({host["project_id"] for host in elsewhere.values() if host["project_id"]})


def _settings(api: KceApi, options: KceEpcHostOptions, projects: Sequence[str]) -> list[Work]:
    """One plan for all machines, since trade takes many in a call."""
    if not declared(options):
        return []
    subject = Target("machines", listed(options["instance_ids"], 3))
    found = hosts_by_id(api, options["instance_ids"], projects)
    hosts = {key: host for key, host in found.items() if host["status"] != RELEASED}
    if options.get("auto_renew") and (daily := [key for key, host in hosts.items() if not is_subscribed(host)]):
        raise Refused(f"auto_renew: these machines have no subscription to renew: {listed(daily)}.")
    due = {action: list(known_differences(api, each, hosts, subject)) for action, each in declared(options).items()}
    return [Work(plan_settings(subject, options, due), CareDriver(api, care_of(subject), projects))]


def _manage(run: Run, options: KceEpcHostOptions) -> None:
    problems = Problems()
    problems.add(*contradictions(options))
    if not options.keys() & {"state", "auto_renew", "delete_protection"}:
        problems.add("one of the following is required: state, auto_renew, delete_protection")
    problems.refuse()
    api, machines = KceApi(run, options), options["instance_ids"]
    run.result.update(hosts=[], unconfirmed_instance_ids=[])
    projects = _projects_of(api, machines)
    drivers = [HostDriver(api, machine, projects, machines) for machine in machines]
    works = _works(run, options, drivers)
    settings = _settings(api, options, projects)
    try:
        execute(run, [settings, works], AT_ONCE)
        for driver in drivers if any(work.sent for work in settings) else ():
            driver.look()
    finally:
        views = [work.view(driver.seen) for work, driver in zip(works, drivers, strict=True)]
        run.result["hosts"] = [view for view in views if view and view["status"] != RELEASED]


EPC_HOST = Task(
    (
        Field("instance_ids", StrList(most=1000), "The machines.", aliases=("host_ids",), required=True),
        Field(
            "state",
            Choice(("started", "stopped", "restarted", "absent")),
            "V(restarted) powers them off and on, on every run. V(absent) releases them, with the data on their disks. "
            "When omitted, their power is left alone.",
        ),
        *MACHINE_FIELDS,
        force("Consent to release the machines, or to power off one that is a node of a cluster without draining it."),
        WAIT,
        wait_timeout(3600),
        *CONNECTION,
    ),
    _manage,
    purpose=("stopped", "restarted"),
)
