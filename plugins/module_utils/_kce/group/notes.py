"""Notes that every controller can read: values of one tag for each cluster, which is attached to nothing.

The key is cncloud.k8s/CLUSTER_ID, and a value is KIND/GROUP_MARK/ENTRY. Both are stored formats. Like the files of the
state folder, notes are bookkeeping, and writing one does not make a task changed.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from ..._core.documents import batched
from ..._core.engine.jobs import Job, look_for
from ..._core.engine.store import IdList
from ..._core.errors import CloudError, Failure, NoAnswer
from ..client.api import IDS_A_CALL, NoEndpoint
from .site import Site
from .slots import group_mark

ORDER, RELEASE, KEPT, REPLACED, SURGE = "order", "release", "kept", "replaced", "surge"
OWN, SWAPPED, PARKED, SPARE = "own", "swapped", "parked", "spare"  # in the cloud only
# What each kind's list in the state folder is called.
_FILES = {
    ORDER: "noted",  # the IDs of the orders that this controller has noted in the cloud
    RELEASE: "releasing",  # machines that Kingsoft was asked to release, and that no run has seen gone
    KEPT: "removed",  # machines that left the group. They keep its name, and must not pass for an order under way
    REPLACED: "replaced",  # NAME=ID for each replaced node, as a later node may get its name
    SURGE: "surging",  # the count at which a roll began to swap. More members than that are its doing
}
LIST_SECONDS = 60.0  # how long a new tag is looked for
RIGHTS = "tagv2:CreateTag, tagv2:ListTags and tagv2:DeleteTag"


class Notes:
    """Those of one group."""

    def __init__(self, site: Site, group: str, *, enabled: bool) -> None:
        self.site, self.api, self.run, self.enabled = site, site.api, site.run, enabled
        self.obstacle = ""  # why they could not be read
        self.group, self.mark = group, group_mark(site.cluster.id, group)

    @property
    def usable(self) -> bool:
        return self.enabled and not self.obstacle

    def local(self, kind: str) -> IdList:
        return IdList(self.run, _FILES[kind], self.site.cluster.id, self.group)

    def read(self, kind: str) -> set[str]:
        """A key that may not read tags can still do all that needs no note."""
        if not self.usable:
            return set()
        try:
            values = self.site.notes()
        except (CloudError, NoEndpoint) as error:
            if isinstance(error, CloudError) and self.api.throttled(error):
                raise
            self.obstacle = str(error)
            return set()
        except Failure as failure:
            hint = "To do without notes in the cloud, set cloud_notes: false on each group."
            raise failure.reworded(f"{failure} {hint}") from None
        prefix = self._value(kind, "")
        return {value.removeprefix(prefix) for value in values if value.startswith(prefix)}

    def publish(self, kind: str, entry: str) -> Job[None]:
        """Ends once a listing shows the note. What tagv2 answers to a repeat is unknown, so only the listing counts."""
        cause = f"tagv2 did not list it within {LIST_SECONDS:g} s."
        for attempt in range(2):
            try:
                self._create(kind, entry)
            except CloudError as error:
                if error.denied or not attempt:
                    raise
            except NoAnswer as silence:
                cause = str(silence)
            if (yield from look_for(self.run, LIST_SECONDS, lambda: entry in self.read(kind), "a note to be listed")):
                return
        raise Failure(self.obstacle or cause)

    def add(self, kind: str, entries: Iterable[str]) -> None:
        """For notes that the task does not depend on."""
        try:
            for entry in sorted(set(entries) - self.read(kind)) if self.usable else ():
                try:
                    self._create(kind, entry)
                except NoAnswer:
                    with suppress(CloudError):  # tagv2 may reject a repeat
                        self._create(kind, entry)
        except Failure as failure:
            self.run.warn(f"Could not write a note for other controllers. Allow {RIGHTS}. {failure}")

    def drop(self, kind: str, entries: Iterable[str]) -> None:
        """Another controller may have done it already, and the code for that is unknown."""
        tags = [{"Key": self.site.notes_key, "Value": self._value(kind, entry)} for entry in sorted(entries)]
        for batch in batched(tags, IDS_A_CALL) if self.enabled else ():
            try:
                self.api.keep_note(self.api.call("DeleteTag", {"Tags": batch}))
            except CloudError as error:
                if error.denied:
                    self.run.warn(
                        f"Could not delete a note from the tag {self.site.notes_key}. Allow {RIGHTS}. {error}"
                    )
            except Failure:
                pass  # the next run that sees the note deletes it

    def retract(self, kind: str, entries: set[str]) -> Job[None]:
        """Ends once a listing no longer shows the notes."""
        self.drop(kind, entries)
        if not (yield from look_for(self.run, LIST_SECONDS, lambda: not entries & self.read(kind), "a note to go")):
            raise Failure(f"The tag {self.site.notes_key} still notes {', '.join(sorted(entries))}. Allow {RIGHTS}.")

    def _value(self, kind: str, entry: str) -> str:
        return f"{kind}/{self.mark}/{entry}"

    def _create(self, kind: str, entry: str) -> None:
        self.api.keep_note(self.api.call("CreateTag", {"Key": self.site.notes_key, "Value": self._value(kind, entry)}))


class NotedList:
    """A list in the state folder, and its copy in the cloud."""

    def __init__(self, notes: Notes, kind: str) -> None:
        self.local, self._notes, self._kind = notes.local(kind), notes, kind
        self._noted: set[str] | None = None

    def _in_cloud(self) -> set[str]:
        """Read once. From then on it follows this task's own writes, which a listing may be slow to show."""
        if self._noted is None:
            self._noted = self._notes.read(self._kind)
        return self._noted

    def read(self) -> set[str]:
        return self.local.read() | self._in_cloud()

    def add(self, entries: Iterable[str]) -> None:
        new = set(entries)
        self.local.add(sorted(new - self.local.read()))
        if new and self._notes.usable:
            self._notes.add(self._kind, new - self._in_cloud())
            self._in_cloud().update(new)

    def discard(self, entries: Iterable[str]) -> None:
        going = set(entries)
        self.local.discard(going)
        self._notes.drop(self._kind, going & self._in_cloud())
        self._in_cloud().difference_update(going)
