"""What the executor needs to know of one live resource."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ..documents import Document
from ..errors import CloudError, Failure, NoAnswer
from ..schema.fields import Values
from .appraisal import Appraisal
from .jobs import Job
from .plan import Check, Plan, Step, Target


@dataclass(frozen=True)
class Lanes:
    """What the executor lends a driver for a step that has lanes."""

    subject: Target
    start: Callable[[Sequence[Step]], Job[None]]  # carries steps out one after the other, like those of a plan
    timeout: float  # for each operation


class Driver:
    """Sends the steps for one resource, and says whether a Check holds of it.

    For a Check named NAME it has a method `check_NAME`. That takes the Check's arguments, and returns a complaint for
    each way in which it does not hold. It raises if waiting for it is in vain.
    """

    target: Target
    resends = 0  # how often a request that got no reply may go again
    look_seconds = 10.0  # how long its effect is looked for first

    def look(self) -> object:
        """Reads the resource, and keeps what it saw for the task's result."""
        raise NotImplementedError

    def send(self, step: Step) -> Document:
        """Makes the call once, and gives its reply."""
        raise NotImplementedError

    def conduct(self, step: Step, lanes: Lanes) -> Job[None]:
        """Takes the place of `send` for a step that has lanes."""
        raise NotImplementedError

    def accepted(self, step: Step, reply: Document) -> None:
        """Learns IDs from the reply, which is empty if it was lost."""

    def says_it_exists(self, error: CloudError) -> bool:
        """Whether a rejection means that the same request may have succeeded before."""
        return False

    def wait_until_retryable(self, step: Step, error: CloudError) -> Job[float]:
        """Waits until a rejected request is worth sending again. Raises `error` if it is final.

        Gives the seconds for which such rejections may go on: infinity if this one has a cause that will pass.
        """
        yield from ()
        raise error

    def unknown_outcome(self, step: Step, silence: NoAnswer) -> Failure:
        return silence.reworded(f"{silence} Its outcome is unknown; a rerun looks before it writes.")

    def until_finished(self, step: Step, reply: Document) -> Job[None]:
        """Waits for the cloud's own word that the operation has ended, where it gives one."""
        yield from ()

    def under_way(self, step: Step) -> str | None:
        """What the resource is still doing, if it is too early to read it back. Raises if it has failed."""
        return None

    def owning_cluster(self) -> Target:
        """The cluster that the resource is in, or is. It has no name if there is none."""
        return Target("cluster", "")

    def account_id(self) -> str:
        """Of the account that the credentials are for. Empty if it cannot be found out."""
        return ""

    def appraise(self, works: Sequence[Work], *, prices: bool, checks: bool) -> Appraisal:
        """Of all of a task's plans, this resource's among them. The flags say which lookups are wanted."""
        if any(work.plan.nodes_added or work.plan.nodes_removed for work in works):
            return Appraisal(None, "the cloud gives no price for a month")
        return Appraisal()

    def complaints(self, check: Check) -> list[str]:
        found = getattr(self, f"check_{check.name}")(**check.arguments)
        return [each if isinstance(each, str) else str(each) for each in found]

    def any_holds(self, checks: Sequence[Check]) -> bool:
        return any(not self.complaints(check) for check in checks)

    def __str__(self) -> str:
        return str(self.target)


@dataclass(eq=False)
class Work:
    """A plan, and how far it has got. That stays readable if the task fails."""

    plan: Plan
    driver: Driver
    others: tuple[Driver, ...] = ()  # for steps that name another target
    failure: Failure | None = None  # set beforehand, it keeps the plan from being carried out
    previewed: bool = False
    needs: Sequence[Work] | None = None  # if given, it goes on after any failure but one of these
    sent: list[Step] = field(default_factory=list)  # the writes that may have taken effect
    done: list[Step] = field(default_factory=list)  # the steps that were seen through

    def driver_for(self, step: Step) -> Driver:
        target = step.target or self.driver.target
        return next(driver for driver in (self.driver, *self.others) if driver.target == target)

    @property
    def changed(self) -> bool:
        return bool(self.sent) or (self.previewed and bool(self.plan.action))

    def view(self, seen: Values | None) -> Values | None:
        """The resource as last seen; in a preview, as it would be. None if there is none."""
        plan = self.plan
        if seen is None:
            return {"status": None, **plan.after} if plan.action == "create" and self.changed else None
        if not self.previewed:
            return seen
        return None if plan.action == "delete" else plan.applied_to(seen)
