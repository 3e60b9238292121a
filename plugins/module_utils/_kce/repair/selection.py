"""Which machines a repair is about, and in which order."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from ..._core.errors import Problems, Refused
from ..._core.schema.fields import Options, Values
from ..machine.model import called
from ..node.model import Node
from .model import Repair

Hosts = Callable[[list[str]], Mapping[str, Values]]


def select(options: Options, nodes: Sequence[Node], repairs: Mapping[str, Repair], hosts: Hosts) -> list[str]:
    """Those of unfinished repairs come first, then the unhealthy."""
    if "group" in options:
        machines = [node.instance_id for node in nodes if node.group == options["group"] and node.instance_id]
        machines += [machine for machine, repair in repairs.items() if repair.group == options["group"]]
        if not machines:
            groups = sorted({node.group for node in nodes if node.group})
            raise Refused(f"group: {options['group']!r} has no members. There are: {', '.join(groups) or 'none'}.")
    else:
        machines = _named(options["nodes"], nodes, repairs, hosts)
    healthy = {node.instance_id for node in nodes if node.running}
    return sorted(dict.fromkeys(machines), key=lambda machine: (machine not in repairs, machine in healthy))


def _named(names: Sequence[str], nodes: Sequence[Node], repairs: Mapping[str, Repair], hosts: Hosts) -> list[str]:
    known = [(node.instance_id, (node.id, node.name)) for node in nodes if node.instance_id]
    known += [(machine, (repair.node_id, repair.node_name)) for machine, repair in repairs.items()]

    def machines_called(name: str) -> list[str]:
        if found := {machine for machine, aliases in known if name in (machine, *aliases)}:
            return sorted(found)
        return called(name, hosts(sorted(dict(known))))

    problems, machines = Problems(), []
    for name in names:
        found = machines_called(name)
        if len(found) > 1:
            problems.add(f"nodes: {name} is the name of several nodes. Give one of the machines: {', '.join(found)}.")
        elif not found:
            problems.add(
                f"nodes: {name} is no node of this cluster, by ID, name, host name, serial number or address. "
                "The module kce_node_info lists the nodes."
            )
        machines += found
    problems.refuse()
    return machines
