"""Holds what the sandbox did to each machine against the fates that the plan stated."""

from collections import Counter, defaultdict

# What the sandbox did, and the fates that tell the user of it.
TOLD_BY = {
    "stopped": ("stopped", "restarted", "wiped"),
    "wiped": ("wiped",),
    "removed": ("removed", "released", "wiped"),
    "released": ("released",),
}


class Losses:
    """A loss belongs to the task whose call set it off, however late it comes. A test's own meddling has no task."""

    def __init__(self, world):
        self.task = self.cause = None
        self.suffered, self.untold = defaultdict(set), []
        later = world.later

        def later_with_its_cause(seconds, event):
            later(seconds, lambda cause=self.cause: self.caused_by(cause, event))

        world.later, world.lose = later_with_its_cause, self._note

    def caused_by(self, task, work):
        earlier, self.cause = self.cause, task
        try:
            return work()
        finally:
            self.cause = earlier

    def _note(self, how, machine):
        self.suffered[machine].add(how)
        if self.cause is not None and not self.cause.tells_of(how, machine):
            self.untold.append(f"{machine} was {how}, and the plan did not say so: {self.cause.plans}")

    def check_green(self, task):
        for plan in task.plans[-1:] if task.replanned else task.plans:
            for fate in plan.fates if plan.wait else ():
                if fate.machine and fate.kind in TOLD_BY and (fate.is_node or fate.kind != "stopped"):
                    happened = self.suffered[fate.machine]
                    if "released" in happened:  # as planned, or by the cloud itself, as with a spot machine
                        continue
                    assert fate.kind in happened or (fate.kind == "released" and task.doubts(fate)), (
                        f"{fate.machine} was to be {fate.kind}, and the task is green without that"
                    )


class Task:
    def __init__(self):
        self.plans, self.result, self._unnamed = [], {}, Counter()

    @property
    def replanned(self):
        return len({plan.target for plan in self.plans}) < len(self.plans)

    def doubts(self, fate):
        unconfirmed = self.result.get("unconfirmed_instance_ids") or ()
        return fate.machine in (*unconfirmed, *(self.result.get("retained_instance_ids") or ()))

    def tells_of(self, how, machine):
        fates = [fate for plan in self.plans for fate in plan.fates]
        own = [fate for fate in fates if fate.machine == machine]
        if how == "undrained":
            return all(fate.drain != "drained" for fate in own)
        if any(fate.kind in TOLD_BY[how] for fate in own):
            return True
        unnamed = sum(fate.count for fate in fates if fate.is_loss and not fate.machine)
        self._unnamed[machine] = 1
        return not own and self._unnamed.total() <= unnamed
