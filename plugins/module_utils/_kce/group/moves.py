"""Which machines a group gains and loses. Nothing here calls the cloud."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..._core.errors import Problems, Refused
from ..._core.schema.fields import Values
from ..._core.words import listed
from ..._kube.model import NodesByMachine
from ..._nodes.health import Member
from ..machine.model import machine_label
from ..node.model import UNREGISTERED, Node
from .model import has_count, target_of
from .slots import free_slots
from .spares import Reserve

if TYPE_CHECKING:
    from ..options import GroupOptions

NO_DATE = "a day that epc does not give"  # sorts after every date


@dataclass(frozen=True)
class Holdings:
    """What a group has."""

    members: Sequence[Node] = ()  # without those that are leaving
    pending: Sequence[Values] = ()  # machines that were bought for it through epc, and are no nodes
    slots: frozenset[int] = frozenset()  # those that a machine holds
    removed_machines: frozenset[str] = frozenset()  # machines that have left it
    to_replace: frozenset[str] = frozenset()  # IDs of members and pending machines
    machines: Mapping[str, Values] = field(default_factory=dict)  # as far as epc lists them
    kube: NodesByMachine | None = None
    named: frozenset[str] = frozenset()  # those of `to_replace` that the option `replace` names
    reserve: Reserve = field(default_factory=Reserve)
    own: frozenset[str] = frozenset()  # machines that it did not buy: those that are or were listed, and spares
    swapped: frozenset[str] = frozenset()  # machines whose swap has begun, or is done
    taken_back: Sequence[str] = ()  # parked machines that this task lets serve again
    count_is_implied: bool = False
    short_of_gpus: frozenset[str] = frozenset()  # members whose nodes lack a GPU. Only read for a shrink
    stale: frozenset[str] = frozenset()  # pending machines with older software, which a roll installs as they join
    surge: int = 0  # how many members a roll swaps at a time; 0 if it swaps none

    def member(self, node: Node) -> Member:
        return node.member(self.machines, self.kube)

    def label(self, machine: str, node: Node | None = None) -> str:
        return machine_label(self.machines.get(machine, {}), node.name if node else "")

    def protected(self, machine: str) -> bool:
        return bool(self.machines.get(machine, {}).get("delete_protection"))

    def paid_until(self, machine: str, node: Node | None = None) -> str:
        """The day on which its subscription ends, or empty if it is billed by the day. It sorts by what is lost."""
        host = self.machines.get(machine, {})
        charge_type = host.get("charge_type") or (node and node.settings["charge_type"]) or ""
        return (host.get("expires") or "")[:10] or NO_DATE if charge_type.lower() == "monthly" else ""


@dataclass(frozen=True)
class Moves:
    order: int = 0  # machines to buy through kce2
    slots: list[int] = field(default_factory=list)  # machines to buy through epc
    join: list[str] = field(default_factory=list)  # machines that exist
    remove: list[Node] = field(default_factory=list)
    replaced: int = 0  # how many of those have a successor
    discard: list[str] = field(default_factory=list)  # pending machines that leave the group
    idle: list[str] = field(default_factory=list)  # pending machines that are not needed, and stay for want of consent
    spared: list[str] = field(default_factory=list)  # removed machines that are kept in spite of delete_instances
    park: list[str] = field(default_factory=list)  # kept machines that no group may take

    @property
    def bought(self) -> int:
        return self.order + len(self.slots)

    @property
    def added(self) -> int:
        return self.bought + len(self.join)

    @property
    def lost(self) -> list[str]:
        """By machine ID, or by node ID for a node that has no machine."""
        return [*(node.instance_id or node.id for node in self.remove), *self.discard]

    @property
    def released(self) -> list[str]:
        """With `delete_instances`."""
        return [each for each in self.lost if each not in self.spared]


def choose_moves(wanted: GroupOptions, held: Holdings) -> Moves:
    if wanted["state"] == "absent":
        moves = Moves(
            remove=sorted(held.members, key=lambda node: node.age_rank),
            discard=sorted(machine["id"] for machine in held.pending),
        )
    elif has_count(wanted):
        moves = _towards_count(wanted, held)
    else:
        moves = Moves(join=_due(wanted, held))
    if moves.lost:
        moves = _with_fates(wanted, held, moves)
        _check_loss(wanted, held, moves)
    return moves


def _due(wanted: GroupOptions, held: Holdings) -> list[str]:
    """The listed machines that have yet to join."""
    settled = {*(node.instance_id for node in held.members), *held.swapped, *wanted.get("replace", [])}
    return [machine for machine in wanted.get("instance_ids", []) if machine not in settled]


def _towards_count(wanted: GroupOptions, held: Holdings) -> Moves:
    """Members that are to be replaced do not count. So their successors are found once, however often it is run."""
    due, listed_ids = _due(wanted, held), set(wanted.get("instance_ids", [])) - held.swapped
    swapped = sorted((node for node in held.members if node.id in held.to_replace), key=lambda node: node.age_rank)
    others = [node for node in held.members if node.id not in held.to_replace]
    if wanted.get("remove_listed"):  # one that was down as it left is the last to come back
        due = sorted(due, key=lambda each: each not in held.reserve.ready)[: max(0, wanted["count"] - len(others))]
    count = wanted["count"] - len(due)
    more = sum(node.instance_id in listed_ids for node in others) - count
    if more > 0 and not wanted.get("remove_listed"):
        raise Refused(
            f"{target_of(wanted)}: count is {wanted['count']}, and instance_ids lists {wanted['count'] + more} "
            "members. count includes them. Raise it; or take the machines that are to leave off the list; "
            "or set remove_listed: true, and the group chooses them."
        )
    surplus = _most_worth_keeping_first(others, wanted, held)[count:]
    if held.count_is_implied:  # nobody has asked for a size, so only a swap that was cut off is finished
        surplus = [node for node in surplus if node.instance_id in held.swapped]
    missing = max(0, count - len(others))

    pending = sorted(held.pending, key=lambda host: (host["status"] == "InstallFailed", host["slot"], host["id"]))
    usable = [host["id"] for host in pending if host["id"] not in {*held.removed_machines, *held.to_replace, *due}]
    join = [*usable, *(each for each in held.reserve.ready if each not in due)][:missing]
    unneeded = [host["id"] for host in pending if host["id"] not in (*due, *join)]
    may_release = wanted["force"] and wanted.get("delete_instances")
    discard = [each for each in unneeded if may_release or each in held.to_replace]

    to_buy = missing - len(join)
    through_epc = wanted["buy_with"] == "epc"
    return Moves(
        order=0 if through_epc else to_buy,
        slots=free_slots(held.slots, to_buy) if through_epc else [],
        join=[*due, *join],
        remove=[*swapped, *reversed(surplus)],
        # The end of a swap that was cut off passes the same gate as the swap.
        replaced=min(len(swapped) + sum(node.instance_id in held.swapped for node in surplus), wanted["count"]),
        discard=discard,
        idle=[each for each in unneeded if each not in discard],
    )


def _most_worth_keeping_first(nodes: Iterable[Node], wanted: GroupOptions, held: Holdings) -> list[Node]:
    listed_ids = set(wanted.get("instance_ids", [])) - held.swapped
    meant_to_go = held.swapped | (held.own - listed_ids - set(wanted.get("spares", [])))

    def worth(node: Node) -> tuple[tuple[bool, ...], str]:
        machine = node.instance_id
        guarded = bool(node.settings["components"]), held.protected(machine)
        # One that runs and that Kubernetes lacks cannot be drained, so it is not preferred.
        ailing = not node.busy and (held.member(node).down not in ("", UNREGISTERED) or machine in held.short_of_gpus)
        in_demand = machine in listed_ids, not node.failed, machine not in meant_to_go
        return (*in_demand, *guarded, not ailing, not node.busy), held.paid_until(machine, node)

    return sorted(sorted(nodes, key=lambda node: node.age_rank), key=worth, reverse=True)


def _with_fates(wanted: GroupOptions, held: Holdings, moves: Moves) -> Moves:
    """`delete_instances` is about what the group bought, and about machines that the task names for removal."""
    named = set(wanted.get("instance_ids", [])) if wanted["state"] == "absent" else set()
    spared, park = [], []
    for node in (each for each in moves.remove if each.instance_id):
        machine, replaced = node.instance_id, node.id in held.to_replace
        if wanted.get("delete_instances"):
            if node.id in held.named or not (machine in held.swapped or machine in held.own - named):
                continue
            spared.append(machine)
        singled_out = replaced or machine in held.swapped or (machine in named and not has_count(wanted))
        broken = not node.busy and (held.member(node).down or machine in held.short_of_gpus)
        if node.group and (singled_out or broken):
            park.append(machine)
    return replace(moves, spared=spared, park=park)


def _check_loss(wanted: GroupOptions, held: Holdings, moves: Moves) -> None:
    target, problems = target_of(wanted), Problems()
    for node in moves.remove:
        if node.settings["components"] and not wanted.get("remove_control_plane"):
            problems.add(
                f"{target}: {node} is a control-plane node ({', '.join(node.settings['components'])}), and the cluster "
                "may stop without it. If enough others stay, set remove_control_plane: true."
            )
    stays_protected = wanted.get("delete_instances") and wanted.get("delete_protection", True)
    if stays_protected and (protected := [each for each in moves.released if held.protected(each)]):
        problems.add(
            f"{target}: these machines have delete protection, so they cannot be released: {listed(protected)}. "
            "To release them all the same, set delete_protection: false. Or keep them with delete_instances: false."
        )
    # Only the label tells a bought machine, unless the task itself declares these machines as that group.
    declared = held.own | set(wanted.get("instance_ids", []))
    own = {node.instance_id for node in moves.remove if node.adopted_by or node.group in (None, wanted.get("name"))}
    bought = [each for each in moves.lost if each not in own & declared]
    if bought and "delete_instances" not in wanted:
        problems.add(
            f"{target}: delete_instances must be stated to remove bought machines ({listed(bought)}). "
            "With true they are released. With false they are kept, and you go on paying for them."
        )
    problems.refuse()
