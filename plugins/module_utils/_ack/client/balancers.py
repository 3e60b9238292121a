"""Listing a region's load balancers. Each of the three kinds is a product with an API of its own."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from ..._core.documents import Document
from .api import AckApi
from .lookups import Lookups

PRODUCTS = {
    "slb": ("DescribeLoadBalancers", "LoadBalancers.LoadBalancer"),
    "nlb": ("ListLoadBalancers", "LoadBalancers"),
    "alb": ("ListLoadBalancers", "LoadBalancers"),
}
A_PAGE = 100


class Balancers(Lookups):
    def __init__(self, api: AckApi, product: str) -> None:
        super().__init__(api)
        self._product = product

    def _route(self, action: str) -> tuple[str, str]:
        return self._product, PRODUCTS[self._product][1]

    def all(self, **filters: str) -> Iterator[Document]:
        action = PRODUCTS[self._product][0]
        if self._product != "slb":
            region = None if self._product == "alb" else self.region  # ALB takes it from the host
            yield from self.pages(action, RegionId=region, **filters)
            return
        for number in itertools.count(1):
            page = self._list(action, PageNumber=number, PageSize=A_PAGE, **filters)
            yield from page
            if len(page) < A_PAGE:
                return
