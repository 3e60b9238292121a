"""A plan that buys bare metal quotes Kingsoft's price. The sandbox asks 800 a day, and 25 days for a month."""

import pytest

from support.samples import BUY, BUY_THROUGH_EPC, JOIN

NODES = "kce_epc_nodes"
YEAR = {"count": 2, "charge_type": "monthly", "purchase_time": 12}


@pytest.mark.parametrize(("group", "covers_term"), [(BUY, True), (BUY_THROUGH_EPC, False)])
def test_a_subscription_is_quoted_for_its_whole_term(cloud, group, covers_term):
    cloud.settings.price_covers_term = covers_term
    text = cloud.changed(NODES, group, YEAR, check=True)["plan"]["text"]
    assert "Kingsoft quotes 240,000.00 CNY for one GPU-I for 12 months" in text
    assert "+40,000.00 CNY a month; up to 480,000.00 CNY is paid at once" in text
    cloud.refused(NODES, group, YEAR, limits={"monthly_cost": 479_999}, saying="480,000.00 CNY")
    cloud.changed(NODES, group, YEAR, limits={"monthly_cost": 480_000})


def test_machines_billed_by_the_day_add_to_the_month_and_their_release_saves(cloud):
    assert cloud.changed(NODES, BUY, count=3)["plan"]["text"].endswith("+73,000.00 CNY a month.")
    shrunk = cloud.changed(NODES, BUY, count=0, force=True, delete_instances=True, drain=False)
    assert shrunk["plan"]["text"].endswith("-73,000.00 CNY a month.")


def test_a_join_of_your_own_machine_costs_nothing(cloud):
    cloud.changed(NODES, JOIN, instance_ids=cloud.kingsoft.joinable[:1], limits={"monthly_cost": 0})


@pytest.mark.parametrize("quotes", [[], [{"Currency": "CNY", "TradePrice": 0}], [{"Currency": "CNY"}]])
def test_a_price_that_is_missing_or_zero_is_unknown(cloud, quotes):
    odd = {"PriceInfo": {"PriceSet": quotes}}
    cloud.clouds.distort = lambda action, reply: odd if action == "DescribePrice" else reply
    assert "monthly cost unknown" in cloud.changed(NODES, BUY, YEAR, check=True)["plan"]["text"]
    cloud.refused(NODES, BUY, YEAR, limits={"monthly_cost": 10**7}, saying="cannot be judged")


def test_a_key_that_may_not_read_prices_still_buys(cloud):
    cloud.inject("denied", "DescribePrice", count=0)
    assert "epc:DescribePrice is denied" in cloud.changed(NODES, BUY, YEAR)["plan"]["text"]
    assert len(cloud.members("train")) == 2
