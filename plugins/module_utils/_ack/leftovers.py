"""The machines, disks and load balancers that bear a cluster's tag. They go on billing if they outlive it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from .._core.documents import Document, as_documents, text_at
from .._core.schema.fields import Values
from .client.api import AckApi
from .client.balancers import PRODUCTS, Balancers
from .client.lookups import CLUSTER_TAG, Lookups, tags_of

_THE_USERS_OWN = "kubernetes.reused.by.user"  # a balancer that a Service only borrowed
MACHINE, DISK, BALANCER = "machine", "disk", "load balancer"


@dataclass(frozen=True)
class Tagged:
    kind: str
    id: str
    about: str  # its type, or its size
    tags: dict[str, str]
    subscribed: bool = False
    machine: str = ""  # the one that a disk is attached to

    @property
    def cluster_id(self) -> str:
        return self.tags.get(CLUSTER_TAG, "")

    def view(self) -> Values:
        return {"kind": self.kind.replace(" ", "_"), "id": self.id}

    def __str__(self) -> str:
        return f"{self.kind} {self.id}" + (f" ({self.about})" if self.about else "")


def machines(api: AckApi, **filters: str) -> Iterator[Tagged]:
    lookups, listed = Lookups(api), False
    for raw in lookups.pages("DescribeInstances", **filters):
        listed = True
        yield Tagged(MACHINE, text_at(raw, "InstanceId"), text_at(raw, "InstanceType"), tags_of(raw))
    if not listed:
        lookups.require_right_to_instances()


def disks(api: AckApi, **filters: str) -> Iterator[Tagged]:
    for raw in Lookups(api).pages("DescribeDisks", **filters):
        size = f"{text_at(raw, 'Size')} GiB"
        yield Tagged(DISK, text_at(raw, "DiskId"), size, tags_of(raw), machine=text_at(raw, "InstanceId"))


def balancers(product: str, api: AckApi, **filters: str) -> Iterator[Tagged]:
    for raw in Balancers(api, product).all(**filters):
        tags = tags_of(raw) if product == "slb" else _plain_tags(raw)
        if _THE_USERS_OWN not in tags:
            subscribed = text_at(raw, "PayType") == "PrePay"
            yield Tagged(BALANCER, text_at(raw, "LoadBalancerId"), product.upper(), tags, subscribed)


def _plain_tags(raw: Document) -> dict[str, str]:
    return {text_at(tag, "Key"): text_at(tag, "Value") for tag in as_documents(raw.get("Tags"))}


BALANCER_LISTINGS: dict[str, Callable[..., Iterator[Tagged]]] = {
    f"load balancers ({product.upper()})": partial(balancers, product) for product in PRODUCTS
}
