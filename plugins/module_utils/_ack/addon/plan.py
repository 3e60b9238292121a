"""What to do to one add-on. Nothing here calls the cloud."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ..._core.documents import Document, as_documents, as_flag, as_texts, dig, merged, text_at
from ..._core.engine.draft import Draft
from ..._core.engine.plan import Check, Plan, Step, Target
from ..._core.errors import Refused
from ..checks import BUSY, GONE
from ..versions import numbers
from .config import config_gaps
from .fields import CONFIG
from .model import Addon, same_version

if TYPE_CHECKING:
    from ..options import AddonOptions


def target_of(name: str) -> Target:
    return Target("add-on", name, name)


def plan_addon(wanted: AddonOptions, addon: Addon | None, offer: Document | None, *, redeploy: bool = False) -> Plan:
    """`offer` is the catalogue's entry. It is needed only for a change of version or presence."""
    draft = Draft(target_of(wanted["name"]))
    if wanted["state"] == "absent":
        if addon and addon.status != "deleting":
            _plan_removal(draft, wanted, addon, offer)
    elif addon:
        _plan_update(draft, wanted, addon, offer or {})
        if redeploy and not draft.steps:
            _plan_redeployment(draft, wanted, addon)
    elif offer is None:
        raise Refused(f"name: {wanted['name']!r} is no add-on that ACK offers for this cluster. See ack_addon_info.")
    else:
        _plan_installation(draft, wanted, offer)
    return draft.freeze(wanted)


def plan_with_cluster(wanted: AddonOptions, offer: Document | None) -> Plan:
    """For an add-on that the request for a new cluster names. ACK may install one even if it is disabled there."""
    draft = Draft(target_of(wanted["name"]))
    if wanted["state"] == "present":
        draft.create({"name": wanted["name"], "version": wanted.get("version"), "config": wanted.get("config")})
    else:
        _plan_removal(draft, wanted, Addon({"name": wanted["name"], "version": text_at(offer, "version")}), offer)
    return draft.freeze(wanted)


def _plan_removal(draft: Draft, wanted: AddonOptions, addon: Addon, offer: Document | None) -> None:
    actions = as_texts(dig(offer, "supported_actions"))
    if actions and "Uninstall" not in actions and not wanted["force"]:
        raise Refused(f"add-on {wanted['name']}: ACK does not allow uninstalling it. It allows: {', '.join(actions)}.")
    cleanup = wanted.get("cleanup_cloud_resources", False)
    draft.delete({"name": wanted["name"], "version": addon.version})
    if cleanup:
        draft.notes.append("The cloud resources that it made are deleted with it.")
    draft.steps.append(uninstalling(addon.name, "uninstall it, if it is there", cleanup=cleanup))


def uninstalling(name: str, summary: str, *, cleanup: bool = False) -> Step:
    body = [{"name": name, "cleanup_cloud_resources": cleanup}]
    return Step("UnInstallClusterAddons", summary, body, unless=(GONE,), landed=(GONE, BUSY), after=(GONE,))


def _plan_installation(draft: Draft, wanted: AddonOptions, offer: Document) -> None:
    version, config = wanted.get("version") or text_at(offer, "version") or None, wanted.get("config")
    draft.create({"name": wanted["name"], "version": version, "config": config})
    body = [{"name": text_at(offer, "name") or wanted["name"], "version": version, **_config_part(config)}]
    # A new cluster may turn out to have it already, or to offer another version.
    before = (GONE,) if "version" in wanted else (GONE, Check("offered", {"version": version}))
    draft.steps.append(_step("InstallClusterAddons", "install it", body, wanted, before))


def _plan_update(draft: Draft, wanted: AddonOptions, addon: Addon, offer: Document) -> None:
    version, config = wanted.get("version", addon.version), wanted.get("config", {})
    upgrade = None if same_version(version, addon.version) else _upgrade_target(version, addon, offer)
    if upgrade:
        draft.update("version", addon.version, upgrade, "cannot be undone")
    # ACK merges, but how deeply is not documented, so a changed key is sent whole.
    gaps = config_gaps(config, addon.config)
    sent = {key: merged(addon.config.get(key), "" if config[key] is None else config[key]) for key in gaps}
    if sent:
        draft.update("config", addon.config, addon.config | sent)
    if upgrade:
        body = [{"component_name": addon.name, "next_version": upgrade, "policy": "overwrite", **_config_part(sent)}]
        draft.steps.append(_step("UpgradeClusterAddons", f"upgrade it to {upgrade}", body, wanted))
    elif sent:
        draft.steps.append(_step("ModifyClusterAddon", "configure it", _config_part(sent), wanted))


def _plan_redeployment(draft: Draft, wanted: AddonOptions, addon: Addon) -> None:
    draft.update("redeploy", False, True, "may restart its pods")
    step = _step("ModifyClusterAddon", "deploy it again", {"config": CONFIG.encode(addon.config)}, wanted)
    draft.steps.append(replace(step, landed=(BUSY,)))  # its settings are the same before and after


def _upgrade_target(version: str, addon: Addon, offer: Document) -> str:
    newer = (each for each in as_documents(offer.get("newer_versions")) if as_flag(each.get("upgradable")) is not False)
    offered = dict.fromkeys(text_at(each, "version") for each in (offer, *newer))
    if numbers(text_at(offer, "version")) <= numbers(addon.version):
        del offered[text_at(offer, "version")]
    for target in offered:
        if same_version(version, target):
            return target
    why = "ACK cannot downgrade it" if numbers(version) < numbers(addon.version) else "ACK offers no such upgrade"
    raise Refused(
        f"{addon}: version is {addon.version}, wanted {version}. {why}. "
        f"Possible targets: {', '.join(offered) or 'none'}."
    )


def _config_part(config: Document | None) -> Document:
    return {"config": CONFIG.encode(config)} if config else {}


def _step(action: str, summary: str, body: object, wanted: AddonOptions, before: tuple[Check, ...] = ()) -> Step:
    applied = Check(
        "settings", {"wanted": {name: value for name, value in wanted.items() if name in ("version", "config")}}
    )
    return Step(action, summary, body, before=before, landed=(BUSY, applied), after=(applied,))
