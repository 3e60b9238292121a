"""What a reinstall puts on a machine: the task's options, its group's, and what its node had."""

from __future__ import annotations

from dataclasses import replace

from ..._core.errors import Refused
from ..._core.schema.fields import Options, Values, stated
from ..._core.schema.options import require
from ..._core.schema.scalars import Script
from ..._kube.labels import OWNED_ANNOTATION
from ..group.drift import IN_KUBERNETES, SECURITY_GROUP, as_in_kubernetes, live_settings
from ..group.fields import GROUP_LABEL, TEMPLATE
from ..machine.model import machine_target
from ..node.model import Node
from .fields import INSTALL_FIELDS
from .model import ROLL, SCRIPTS, SOFTWARE, Repair, Seen

LOGIN = ("ssh_key_id", "password")
_CARRIED_OVER = (
    *SOFTWARE,
    "series",
    "raid",
    "network_interface_mode",
    "bond_name",
    "pre_user_script",
    "post_user_script",
    "labels",
    "taints",
)
_OF_THE_JOIN = (
    *(each.name for each in TEMPLATE if each.wire and not each.hardware and each.name not in IN_KUBERNETES),
    "data_disks",
)


def installed(seen: Seen, name: str) -> str | None:
    """epc knows the machine. kce2 repeats what its node was joined with, even if that was never installed."""
    host, joined_with = seen.host or {}, seen.node.settings if seen.node else {}
    own: str | None = host.get("gpu_driver" if name == "gpu_image_driver_id" else name)
    disproved = host.get("image_id") not in (None, joined_with.get("image_id"))
    return own or (None if disproved else joined_with.get(name) or None)


def to_install(options: Options, seen: Seen, repair: Repair) -> Values:
    """What the task says, or else the node's group declares, or else the node had."""
    given = {field.name: options[field.name] for field in stated(INSTALL_FIELDS, options)}
    unreported = ("container", "data_disks", *repair.withheld, *(() if given.keys() & set(LOGIN) else LOGIN))
    declared = declaration_of(options, seen.machine, repair.group)
    # As JSON, a script that is kept in base64 has lost the type that says so.
    scripts = {name: Script().parse(repair.settings[name], name) for name in SCRIPTS if name in repair.settings}
    settings = (
        repair.settings
        | ({} if seen.node else scripts)
        | {name: declared[name] for name in unreported if name in declared}
        | given
    )
    subject = machine_target(seen.machine)
    require(settings, ("series", "image_id"), f"since Kingsoft does not report them for {subject}")
    if not settings.keys() & set(LOGIN):
        raise Refused(f"{subject}: a reinstall needs ssh_key_id or password, and its group declares neither.")
    if lacking := [name for name in repair.withheld if name not in settings]:
        raise Refused(
            f"{subject}: its reinstall was begun elsewhere, and scripts are not noted in the cloud. "
            f"Give {' and '.join(lacking)} again, here or by its group in node_groups."
        )
    has_disks = seen.node and (seen.node.settings["data_disks"] or (seen.host or {}).get("data_mount"))
    if has_disks and "data_disks" not in settings:
        where = "by its group" if options.get(ROLL) else "here or by its group in node_groups"
        raise Refused(
            f"data_disks: must be given to reinstall {seen.machine}, {where}. "
            "It has data disks, which would not be mounted again. To drop them, give an empty list."
        )
    return settings


def as_declared(options: Options, seen: Seen, repair: Repair) -> Repair:
    """For a roll. What the group omits stays as the node had it."""
    (declared,), had = options["node_groups"], repair.settings
    settings = had | {name: declared[name] for name in _OF_THE_JOIN if name in declared}
    for name in (each for each in SCRIPTS if each in had and Script().same(settings[each], had[each])):
        settings[name] = had[name]  # the declaration may give only its summary
    if not declared.keys() & set(LOGIN) and (key := (seen.host or {}).get("ssh_key_id")):
        settings["ssh_key_id"] = key
    kubernetes = repair.kubernetes
    if "kubeconfig" in options:
        kubernetes = kubernetes or {"labels": {}, "taints": [], "cordoned": False}
        before, kubernetes = kubernetes, kubernetes | _relabelled(declared, kubernetes)
        labels = {key: value for key, value in had.get("labels", {}).items() if key not in before["labels"]}
        taints = [taint for taint in had.get("taints", []) if taint not in before["taints"]]
        settings |= {"labels": labels | kubernetes["labels"], "taints": (kubernetes["taints"] or taints)[:1]}
    else:
        settings |= _relabelled(declared, {"labels": {}, "taints": []} | had)
    group = declared.get("name", repair.group)
    settings["labels"] = settings.get("labels", {}) | ({GROUP_LABEL: group} if group else {})
    withheld = {name: digest for name, digest in repair.withheld.items() if name not in declared}
    return replace(repair, group=group, settings=settings, kubernetes=kubernetes, withheld=withheld)


def _relabelled(declared: Options, had: Values) -> Values:
    return {
        field.name: field.kind.target(declared[field.name], had[field.name], declared[f"purge_{field.name}"])
        for field in stated(TEMPLATE, declared)
        if field.name in IN_KUBERNETES
    }


def declaration_of(options: Options, machine: str, group: str | None) -> Options:
    declared = options.get("node_groups", [])
    listing = [each for each in declared if machine in (each.get("instance_ids") or ())]
    return next(iter(listing or [each for each in declared if group and each.get("name") == group]), {})


def carried_over(seen: Seen, node: Node) -> Values:
    settings = {name: node.settings[name] for name in _CARRIED_OVER}
    settings |= {name: installed(seen, name) for name in SOFTWARE}
    if len(groups := (seen.host or {}).get("security_group_ids", [])) > 1:  # a join takes only one
        settings["security_group_ids"] = groups
    by_address = node.name in ("", (seen.host or {}).get("private_ip"))
    settings["node_name_mode"] = "INTERNAL_IP" if by_address else "HOST_NAME"
    settings[SECURITY_GROUP] = live_settings(node, seen.host or {})[SECURITY_GROUP]  # it may have changed in place
    if seen.kube and OWNED_ANNOTATION in seen.kube.annotations:
        settings |= as_in_kubernetes(settings, seen.kube)
        settings["taints"] = settings["taints"][:1]  # a join takes only one
    return {name: value for name, value in settings.items() if value}
