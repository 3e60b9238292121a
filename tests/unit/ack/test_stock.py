"""Where instance types can be had, at what price, and what could stand in for one that is sold out."""

from support.samples import POOL

STOCK, TYPE = "ack_stock_info", "ecs.g7.xlarge"
A, B, C = (f"cn-hangzhou-{letter}" for letter in "abc")


def test_zones_and_prices(cloud):
    cloud.tamper(instance_type=TYPE, sold_in=[A, B], sold_out_in=[A], hourly_price=2, disk_categories=["cloud_auto"])
    assert cloud.ok(STOCK, instance_types=TYPE, zone_ids=[A, B, C])["stock"] == [
        {
            "instance_type": TYPE,
            "available": True,
            "in_stock_in": [B],
            "sold_out_in": [A],
            "not_sold_in": [C],
            "hourly_price": 2.04,
            "monthly_price": 1020.0,
            "currency": "CNY",
            "similar": [],
        }
    ]
    spot = cloud.ok(STOCK, instance_types=TYPE, spot_strategy="SpotAsPriceGo")
    assert spot["stock"][0]["hourly_price"] == 0.44


def test_a_stand_in_has_the_same_kind_of_processor_and_is_in_stock_there(cloud):
    for name in (TYPE, "ecs.g6.xlarge"):
        cloud.tamper(instance_type=name, sold_out_in=[A])
    (entry,) = cloud.ok(STOCK, instance_types=[TYPE], zone_ids=[A])["stock"]
    assert (entry["available"], entry["similar"]) == (False, ["ecs.g8i.xlarge"])


def test_a_refusal_names_the_zones_and_the_types_that_take_the_pools_disk(prod):
    prod.tamper(instance_type=TYPE, sold_in=[A, B], sold_out_in=[A])
    prod.tamper(instance_type="ecs.g6.xlarge", disk_categories=["cloud_ssd"])
    saying = f"(it is in stock in {B}). Similar types that are in stock there: ecs.g8i.xlarge."
    prod.refused("ack_node_pool", POOL, desired_size=1, system_disk_category="cloud_essd", saying=saying)


def test_a_denied_price_is_not_checked_and_denied_stock_fails(cloud):
    cloud.inject("denied", "DescribePrice", count=0)
    result = cloud.ok(STOCK, instance_types=[TYPE])
    assert (result["stock"][0]["available"], result["stock"][0]["hourly_price"]) == (True, None)
    assert "ecs:DescribePrice is denied" in result["not_checked"][0]
    cloud.inject("denied", "DescribeAvailableResource", count=0)
    failed = cloud.failed(STOCK, instance_types=[TYPE], saying="ecs:DescribeAvailableResource is denied")
    assert failed["error"]["kind"] == "denied"


def test_options_that_cannot_be_meant_are_refused(cloud):
    cloud.refused(STOCK, instance_types=[TYPE], zone_ids=["cn-beijing-a"], saying="no zone of cn-hangzhou")
    both = {"instance_charge_type": "PrePaid", "spot_strategy": "SpotAsPriceGo"}
    cloud.refused(STOCK, both, instance_types=[TYPE], saying="never a spot instance")
