"""The invariants of a roll, from the sandbox's own records, after each call and each thing that happens in time."""

from dataclasses import dataclass, field

COMING_UP = 120  # seconds that no healthy node of the campaign takes
MOMENT = 5  # seconds. The calls between a decision and its write take no longer, unless one must be repeated
NAMING_WHAT_BILLS = ("retained_instance_ids", "parked_instance_ids", "unconfirmed_instance_ids", "msg", "warnings")


@dataclass
class Course:
    """One declaration, through all of its runs."""

    options: dict
    least: int  # the size that it is to have. Once others have scaled it, either theirs or the declared one is right
    most: int
    largest: int  # the same, or the size that it began with
    good: set  # the machines that it has had, and that need no successor or that we bought
    excused: int = 0  # how many of those were broken, or were not taken away by its own roll
    runs: list = field(default_factory=list)


class Judge:
    """A change is our doing if a task's call set it off, however late it comes."""

    def __init__(self, site, log):
        self.site, self._losses, self._courses = site, site.rig.clouds.losses, []
        self.breaches, self._log = [], log
        self._members, self._bought, self._ready = site.members(), set(site.bought()), site.ready()
        self._serving, self._joined, self._undrained = set(self._ready), set(self._members), 0
        self._unseen = {}  # when each node went down that no listing has shown yet
        self._down = {}  # since when
        self._released = site.released()
        self._ordinary = []  # the runs without roll_nodes. With force they may shrink the surge away
        self._rolls = True  # whether the present run has roll_nodes
        self._taken = set()  # by us, while they were Ready
        self.removed_by, self._told, self._killed = {}, "", []
        world, clouds = site.rig.clouds.world, site.rig.clouds
        later = world.later
        world.later = lambda seconds, event: later(seconds, lambda: (event(), self.look(self._losses.cause)))
        clouds.observe = lambda: self._hear(clouds.calls[-1])

    @property
    def course(self):
        return self._courses[-1]

    def declare(self, options):
        site, count = self.site, len(self._members)
        before = self.course if self._courses else Course({}, count, count, count, set())
        least, most = (site.size_for(options, had) for had in (min(before.least, count), before.most))
        if site.limits_differ(before.options, options):
            most = site.size_for(options, max(most, count))
        good = {machine for machine in self._members if not site.needs_successor(machine, options, most)}
        good -= set(options.get("replace", ()))
        self._courses.append(Course(options, least, most, max(most, before.largest), good))

    def begin_run(self, *, rolls):
        """A size that is declared counts again, whatever others have made of it."""
        self._rolls, self.course.least = rolls, self.site.size_for(self.course.options, self.course.least)

    def scaled(self, change):
        self.course.least += min(0, change)
        self.course.most += max(0, change)
        self.course.largest += max(0, change)

    def outdated(self):
        differences = {machine: self.site.differences(machine, self.course.options) for machine in self.site.in_order()}
        return {machine: names for machine, names in differences.items() if names}

    def _hear(self, call):
        task = self._losses.task
        if task not in self.course.runs:
            self.course.runs.append(task)
            self._ordinary += [] if self._rolls else [task]
        if call.is_write:
            self._log.append(
                f"{self.site.rig.clock.time:.0f} {call.action} {call.status} {call.query or ''} {call.body}"[:330]
            )
            self.site.hear(call)
            self.look(task)
        elif call.action == self.site.listing and call.status == 200:
            long_ago = self.site.rig.clock.time - MOMENT
            self._unseen = {machine: since for machine, since in self._unseen.items() if since > long_ago}

    def look(self, task=None):
        site, kubernetes = self.site, self.site.kubernetes()
        members, ready, bought = site.members(), site.ready(), set(site.bought())
        serving = ready - site.withdrawn(kubernetes)
        course = next((each for each in self._courses if task in each.runs), self.course)
        if (members, serving) != (self._members, self._serving):
            self._log_change(task, members, serving)
        self._joined |= members
        self._down = {machine: self._down.get(machine, site.rig.clock.time) for machine in members - ready}
        self._taken -= serving
        self._judge_service(task, course, serving)
        if task and len(kubernetes.undrained) > self._undrained and site.drains:
            self._object(f"pods were lost undrained: {kubernetes.undrained[self._undrained :]}")
        self._count_machines(task, members)
        if task and bought - self._bought:
            on_order = bought - self._joined - site.released()
            self._judge_purchase(course, bought - self._bought, held=len(members | on_order))
        self._members, self._ready, self._serving, self._bought = members, ready, serving, bought
        self._undrained = len(kubernetes.undrained)

    def _log_change(self, task, members, serving):
        parts = members - self._members, self._members - members, members - serving
        ends = [[machine[-5:] for machine in part] for part in parts]
        count = f"{'ours' if task else 'theirs'} {len(serving)}/{len(members)}"
        self._log.append(f"{self.site.rig.clock.time:.0f}    {count} came, went, out: {ends}")

    def _judge_service(self, task, course, serving):
        """Nobody can allow for a node that goes down between the last listing and the write."""
        lost = self._serving - serving
        if not task:
            self._unseen |= dict.fromkeys(lost, self.site.rig.clock.time)
            return
        lost, self._taken = lost - self._taken, self._taken | lost
        floor = course.least - self.site.pace(course.options, course.most).unavailable
        if lost and len(serving | self._unseen.keys()) < floor:
            self._object(f"fewer Ready nodes than the budget allows: {len(serving)}, and {floor} must serve")

    def _count_machines(self, task, members):
        site, course = self.site, self.course
        arrived = members - self._members
        course.good |= {
            machine for machine in arrived if not site.needs_successor(machine, course.options, course.most)
        }
        by_this_roll = task in course.runs and task not in self._ordinary
        never_joined, self._released = site.released() - self._released - self._joined, site.released()
        course.excused += 0 if by_this_roll else len(never_joined & course.good)
        for machine in self._members - members:
            self.removed_by[machine] = task
            broken = machine not in self._ready and machine not in self._taken
            course.excused += machine in course.good and (broken or not by_this_roll)

    def _judge_purchase(self, course, machines, held):
        course.good |= machines
        surge = self.site.pace(course.options, course.largest).surge + len(course.options.get("replace", ()))
        if held > (most := course.largest + surge):
            self._object(f"more machines than size and max_surge allow: {held}, of at most {most}")
        now = self.site.rig.clock.time
        broken = {machine for machine, since in self._down.items() if now - since > COMING_UP} | self.site.failed()
        if (had := len(course.good - broken) - course.excused) > course.most:
            self._object(f"more purchases than needed: it has had {had} good machines, for a size of {course.most}")

    def _object(self, breach):
        """It may run in the server's thread, so `judge_run` raises it."""
        self.breaches.append(breach)
        self._log.append(f"BREACH {breach}")

    def judge_run(self, result):
        """`result` is None for a run that was killed."""
        assert not self.breaches, self.breaches[0]
        if result is None:
            self._killed += self.course.runs[-1:]
            return
        self._told += str([result.get(name) for name in NAMING_WHAT_BILLS])
        if self._rolls and not result.get("failed") and "max_nodes" not in self.course.options.get("rollout", {}):
            assert not self.outdated(), f"green with outdated nodes: {self.outdated()}"

    def _judge_billing(self):
        """A killed run reports nothing, so it may leave what the declaration says to keep."""
        site, unreported = self.site, []
        for machine in (self._bought | self._joined) - self._members - site.released():
            remover = self.removed_by.get(machine, "nobody")
            meant = remover in self._killed and site.is_kept_by(self._courses[0].options)
            unreported += [machine] if remover and not meant and machine not in self._told else []
        assert not unreported, f"billing, and never reported: {unreported}"

    def judge_end(self):
        """After a green run, once the cloud is at rest."""
        site, course = self.site, self.course
        assert not self.breaches, self.breaches[0]
        assert not self.outdated(), f"it ended with outdated nodes: {self.outdated()}"
        least, most = site.size_for(course.options, course.least), site.size_for(course.options, course.most)
        assert least <= len(self._members) <= most, f"it ended with {len(self._members)} nodes, for {least} to {most}"
        assert not site.withdrawn(site.kubernetes()), "a node was left cordoned"
        assert not site.leftovers(course.options), f"the roll left {site.leftovers(course.options)}"
        self._judge_billing()
