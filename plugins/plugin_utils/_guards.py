"""The guards of a role or a playbook: an approval, limits, a plan that is only to be saved. None is quietly off."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..module_utils._core.documents import Document
from ..module_utils._core.errors import Refused
from ..module_utils._core.schema.scalars import BOOL
from ._variables import OMITTED, PLAN_OPTIONS, guard_variables, value_of, variables_for

NEVER_EMPTY = ("approved_plan", "limits", "plan_out")
# The other options without which a run would do more than it was told, or do it elsewhere.
NEVER_UNDEFINED = (
    *("region", "kubeconfig", "drain", "image_id", "gpu_image_driver_id", "fail_on_drift"),
    *("precheck_only", "soak"),
)


def guards(owner: str, templar: Any, variables: Mapping[str, Any]) -> Document:
    """The options that the owner's own guards give, or else those of its cloud's main role."""
    for option, name in variables_for(owner, NEVER_UNDEFINED).items():
        value = value_of(name, templar, variables)
        if option == "fail_on_drift" and value not in (OMITTED, None, ""):
            BOOL.parse(value, name)  # Ansible's filter would read a typing error as false
    options: Document = {}
    for option in PLAN_OPTIONS:
        for name in guard_variables(owner, option):
            value = value_of(name, templar, variables)
            empty = value is None or (isinstance(value, str) and not value.strip())
            if empty and option in NEVER_EMPTY:
                raise Refused(
                    f"{name} is set, and is empty. Give it a value, or leave it out. "
                    "To make it optional, write default(omit) in place of default(none)."
                )
            if value is not OMITTED and not empty:
                options[option] = value
                break
    return options
