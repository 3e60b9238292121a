"""One declared group, and what is known of it: its members in the cloud, and its orders in the journal."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from ..._core.engine.plan import Target
from ..._core.errors import Denied, Failure, NoAnswer
from ..._core.schema.fields import Options, Values
from ..._core.words import listed
from ..._kube.api import KubeApi
from ..machine.model import CHANGING, RUNNING, STOPPED
from ..node.model import Node
from ..order_journal import Order, OrderJournal, Purchase
from .ledger import Ledger
from .notes import KEPT, RELEASE, REPLACED, SWAPPED, NotedList, Notes
from .orders import Orders
from .site import Site

if TYPE_CHECKING:
    from ..options import GroupOptions

APPEAR_SECONDS = 45.0  # how long ordered nodes are looked for
LIST_SECONDS = 120.0  # and an ordered machine. Kingsoft's Terraform provider gives it one minute
RELEASE_SECONDS = 45.0  # how long a machine may stay as it is once it should have gone
OLD_SECONDS = 3 * 3600  # the longest that Kingsoft's Terraform provider waits for a machine to be installed
REMOVAL = "removal"  # the purpose that a cordon of ours notes


def target_of(wanted: GroupOptions) -> Target:
    if "name" in wanted:
        return Target("group", wanted["name"])
    return Target("machines", ", ".join(wanted.get("instance_ids", [])[:3]))


def has_count(wanted: Options) -> bool:
    """Otherwise the declaration is only about the machines that it lists. A teardown need not give the count."""
    return "count" in wanted or "instance_ids" not in wanted


def unlisted(labelled: Sequence[Node], wanted: Options | None) -> list[str]:
    """The machines with a group's label that its declaration, if there is one, does not cover."""
    if wanted and has_count(wanted):
        return []
    covered = {*wanted["instance_ids"], *wanted.get("spares", [])} if wanted else set()
    return [node.instance_id or node.id for node in labelled if not (node.leaving or node.instance_id in covered)]


class Group:
    def __init__(self, site: Site, wanted: GroupOptions, kube: KubeApi | None = None) -> None:
        self.site, self.run, self.wanted, self.kube = site, site.run, wanted, kube
        self.target, self.name = target_of(wanted), wanted.get("name", "")
        self.listed = frozenset(wanted.get("instance_ids", []))
        self.count_is_implied = False  # by the length of `instance_ids`
        self.repaired: Collection[str] = ()  # parked machines that the task is asked to take back
        self.members: list[Node] = []  # as last seen
        self.machines: Mapping[str, Values] = {}  # the account's, as last seen
        self.sees_machines = True
        self.accepted_ids: list[str] = []  # of the nodes, as the replies to this task's orders gave them
        self.older: set[str] = set()  # the IDs of the members that the plan found
        self.unreleased: list[str] = []  # machines that should have gone, and are still paid for
        self.unconfirmed: list[str] = []  # machines that should have gone, and that epc could not be asked about
        self.unjoined: list[str] = []  # machines that were bought for it, and that a failure left outside
        self.bought: dict[int, str] = {}  # by slot: the machines that this task bought through epc
        self.pending_ids: set[str] = set()  # those that earlier tasks bought, and that have not joined
        self.going: Sequence[Node] = ()  # the members that this task removes
        self.mending: Collection[str] = ()  # the IDs of those that it reinstalls, and that may have failed
        self.named_for_swap: dict[str, Node] = {}  # the members that `replace` gives by name
        self.notes = Notes(site, self.name, enabled=wanted.get("cloud_notes", True))
        self.kept = NotedList(self.notes, KEPT)
        self.releases = NotedList(self.notes, RELEASE)
        self.replaced = NotedList(self.notes, REPLACED)
        self.ledger = Ledger(self.notes)
        self.orders: Orders | None = None
        self.purchases: OrderJournal[Purchase] | None = None

    @property
    def by_count(self) -> bool:
        return has_count(self.wanted)

    def read_journals(self) -> None:
        """Only once the group is locked."""
        if self.name and not self.by_count and self.wanted["state"] == "present":
            self.ledger.read()
            # Others stand in for the listed machines that are swapped out.
            if self.wanted.get("replace") or self.listed & self.ledger.machines(SWAPPED):
                self.wanted, self.count_is_implied = self.wanted | {"count": len(self.listed)}, True
        if self.by_count:
            self.orders = Orders(self.notes)
            self.purchases = OrderJournal(self.run, Purchase, self.site.cluster.id, self.name)
            self.purchases.forget(self.wanted.get("forget_order"))

    def removed_machines(self) -> set[str]:
        """The machines that have left it."""
        return self.kept.read() | self.releases.read()

    @property
    def order(self) -> Order | None:
        return self.orders.current if self.orders else None

    @property
    def purchase(self) -> Purchase | None:
        return self.purchases.order if self.purchases else None

    def look(self) -> list[Node]:
        """Also keeps the journal up to date with what has arrived."""
        nodes, order = self.site.nodes(), self.order
        listed = [nodes.by_machine[each] for each in self.wanted.get("instance_ids", []) if each in nodes.by_machine]
        members = {node.id: node for node in (*listed, *self._further_members(nodes.by_group.get(self.name, [])))}
        # Whether a node shows its labels and its machine while it is created is unknown.
        for node_id in [*self.accepted_ids, *(order.node_ids if order else [])]:
            node = nodes.by_id.get(node_id)
            if node and node.group in (None, self.name):
                members[node_id] = node
        self.members = list(members.values())
        if self.orders:
            self.orders.notice([node for node in self.members if node.instance_id not in self.listed])
        return self.members

    def _further_members(self, nodes: list[Node]) -> list[Node]:
        """Without a count, a machine that is taken off the list is left alone."""
        spares = self.wanted.get("spares", [])
        if not self.by_count:
            return [node for node in nodes if node.instance_id in spares]
        dropped = self.ledger.listings().keys() - set(spares) if self.count_is_implied else ()
        return [node for node in nodes if node.instance_id not in dropped]

    def look_at_machines(self) -> Mapping[str, Values]:
        """A group can be compared, and can shrink, with a key that may not read machines."""
        try:
            self.machines = self.site.machines().by_id
        except Denied:
            self.sees_machines = False
        return self.machines

    def machines_in_slots(self) -> list[Values]:
        """The machines that were bought for it through epc, each with its `slot`. Also updates the journal."""
        machines = self.site.machines().by_mark.get(self.notes.mark, [])
        if self.purchases and self.purchase and any(each["slot"] == self.purchase.place for each in machines):
            self.purchases.close()
        return machines

    def pending_machines(self) -> list[Values]:
        """Those of them that are no nodes, here or elsewhere."""
        nodes, ignored = self.site.nodes(), self.wanted.get("ignore_instance_ids", [])
        return [
            machine
            for machine in self.machines_in_slots()
            if machine["id"] not in nodes.by_machine
            and machine["id"] not in ignored
            and machine["cluster_id"] in (None, self.site.cluster.id)
        ]

    def nameless(self) -> list[Node]:
        """Nodes on their way in that show no machine yet, and may be its own."""
        return [node for node in self.site.nodes().nameless if node.group in (None, self.name)]

    def unknown_outcome(self, lead: str) -> Failure:
        """`lead` is a sentence about an order, without its end."""
        order = self.order or self.purchase
        if order is None:
            return NoAnswer(
                f"{self.target}: {lead}, and the machines have not shown as nodes, so the outcome is unknown. "
                "Check the console before you rerun."
            )
        self.run.result["pending_order"] = order.id
        if isinstance(order, Order):
            what = f"{order.count} machines at {order.placed}, of which {len(order.seen)} have shown"
        else:
            what = f"a machine at {order.placed}, which epc does not list"
        where = f"Another controller noted it in the tag {self.site.notes_key}."
        for journal in (self.orders and self.orders.journal, self.purchases):
            if journal and journal.order is order:
                where = f"Its journal is {journal.path}."
        return NoAnswer(
            f"{self.target}: {lead} for {what}, so its outcome is unknown. It is never sent again. Rerun later; or, "
            f"if the console shows that nothing more was bought, rerun with the group's forget_order: {order.id}. "
            + where
        )

    def fail_if_unfit(self, machine: Values) -> None:
        """Any state but these lasts until someone acts."""
        if machine["status"] not in (None, RUNNING, STOPPED, *CHANGING):
            raise Failure(
                f"{self.target}: {machine['id']} is {machine['status']}, so it cannot join. Nothing is replaced "
                "unasked. List it in replace, with force: true and delete_instances: true."
            )

    def fail_if_unwell(self, going: Collection[str], refused: Sequence[str] = ()) -> None:
        """`going` are the IDs of nodes that are being removed, and so may have failed."""
        staying = [node for node in self.members if node.id not in going and node.id not in self.mending]
        failed = [str(node) for node in staying if node.failed]
        if not (failed or refused):
            return
        not_removed = [str(node) for node in staying if node.status == "RemoveError"]
        not_joined = [each for each in (*failed, *refused) if each not in not_removed]
        joined = [node.instance_id for node in staying if node.running and node.id not in self.older]
        still_there = {node.id for node in self.members if not node.leaving} if self.wanted.get("replace") else set()
        waiting = [node.instance_id or node.id for node in self.going if node.id in still_there]
        sentences = [
            f"{self.target}: not every node runs.",
            f"Joined: {', '.join(joined)}." if joined else "",
            f"Did not join: {'; '.join(not_joined)}." if not_joined else "",
            f"Could not be removed earlier: {'; '.join(not_removed)}." if not_removed else "",
            f"So the swap stops, and the old members stay: {listed(waiting)}." if waiting else "",
        ]
        if pending := [str(node) for node in staying if node.busy]:
            sentences.append(f"Still under way: {', '.join(pending)}.")
        sentences.append("Nothing is replaced unasked.")
        if failed and self.by_count and not self.count_is_implied:
            sentences.append(
                "List it in replace too, and rerun."
                if waiting
                else "List it in replace; or lower count with force: true, which removes failed nodes first."
            )
        elif failed and self.by_count:
            sentences.append("List it in replace, and rerun.")
        elif failed:
            sentences.append("Remove it with state: absent, then declare it again.")
        raise Failure(" ".join(filter(None, sentences)))


def machines_of(group: Target) -> Target:
    return Target(f"machines of {group.kind}", group.name)


def nodes_of(group: Target) -> Target:
    """What a roll's steps are about."""
    return Target(f"nodes of {group.kind}", group.name)
