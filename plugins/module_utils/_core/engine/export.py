"""Writing an export: a vars file whose last line shows whether someone has edited it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

from ..errors import Refused
from ..libraries import loading
from ..schema.fields import Options, Values
from ..stamp import is_unedited, stamped
from ..words import one_line
from .draft import Draft
from .files import deliver, existing_text
from .plan import Target
from .run import Run
from .task import force

OVERWRITE = force("Consent to overwrite a file that was edited, or that no export wrote.")
SameAs = Callable[[str, str], bool]  # whether a file that has no stamp says what the new text says


def export_text(header: str, gaps: Sequence[str], variables: Values) -> str:
    with loading("PyYAML"):
        from ..yaml_adapter import as_ansible_yaml
    comments = "".join(f"# {one_line(gap)}\n" for gap in gaps)
    return f"{header}{comments}{as_ansible_yaml(variables)}"


def refuse_to_overwrite(dest: Path, text: str, same_as: SameAs | None = None) -> None:
    before = existing_text(dest) if dest.parent.exists() else None
    if before and before.strip() and not (is_unedited(before) or (same_as and same_as(before, text))):
        raise Refused(
            f"dest: {dest} was edited, or this version did not export it. "
            "Name another place, or set force: true to lose what it holds."
        )


def write_export(run: Run, dest: Path, text: str, values: Values) -> None:
    """Only a preview finds the folder missing."""
    existed = dest.exists()
    if not dest.parent.exists() or deliver(run, dest, stamped(text)):
        draft = Draft(Target("file", str(dest)))
        draft.create(values)
        draft.action = "update" if existed else "create"
        run.record(draft.freeze())


def export_variables(
    run: Run, options: Options, role: str, read: Callable[[list[str]], Values], same_as: SameAs | None = None
) -> None:
    """`read` gives the variables, and adds to its list a sentence for each thing that they cannot hold."""
    dest = Path(options["dest"]) if "dest" in options else None
    if dest:
        existing_text(dest)  # it refuses a place that cannot hold a file
    gaps: list[str] = []
    variables = read(gaps)
    text = export_text(header_of(role), gaps, variables)
    if dest and not options["force"]:
        refuse_to_overwrite(dest, text, same_as)
    run.result.update(variables=variables, not_exported=gaps, dest=dest and str(dest))
    if dest:
        write_export(run, dest, text, variables)


def header_of(role: str) -> str:
    return f"---\n# Variables for role cncloud.k8s.{role}, exported from a live cluster. Format 1.\n"
