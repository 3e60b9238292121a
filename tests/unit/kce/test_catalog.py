"""What Kingsoft offers, and whether a plan fits it."""

import pytest

from support.collection import internal, task_of
from support.samples import BUY

CATALOG = "kce_epc_catalog_info"
checks = internal("_kce.machine.preflight")


def test_the_catalog_answers_in_the_words_that_a_group_takes(cloud):
    cloud.settings.epc_stock = 5
    cloud.changed("kce_epc_nodes", BUY, count=2)
    found = cloud.ok(CATALOG, instance_type="GPU-I", image_id="img-2", purchase_time=2)
    assert [(each["availability_zone"], each["available"]) for each in found["stock"]] == [
        ("cn-beijing-6a", 3),
        ("cn-beijing-6b", 5),
    ]
    assert [(each["id"], each["supports_containers"]) for each in found["images"]] == [("img-2", True)]
    assert [each["id"] for each in found["gpu_drivers"]] == ["12.4_550.54.15"]
    assert [(each["trade_price"], each["currency"]) for each in found["prices"]] == [(40000, "CNY")] * 2


def test_only_what_is_included_is_read(cloud):
    found = cloud.ok(
        CATALOG,
        include="prices",
        instance_type="GPU-I",
        availability_zone="cn-beijing-6b",
        charge_type="dailysettlement",
    )
    assert ([call.action for call in found.calls], found["stock"]) == (["DescribePrice"], None)
    assert found["prices"][0]["trade_price"] == 800


def test_every_page_is_listed(cloud, monkeypatch):
    monkeypatch.setattr(internal("_sandbox.kce.catalogue"), "LONGEST_PAGE", 1)
    found = cloud.ok(CATALOG)
    assert [len(found[name]) for name in ("stock", "images", "gpu_drivers", "prices")] == [6, 3, 2, 0]


def test_what_cannot_be_priced_is_said(cloud):
    cloud.refused(CATALOG, include=["prices"], saying="needs instance_type")
    cloud.refused(CATALOG, charge_type="dailysettlement", purchase_time=3, saying="needs charge_type: monthly")
    unknown = {"instance_type": "GPU-X", "availability_zone": "cn-beijing-6a"}
    found = cloud.ok(CATALOG, unknown)
    assert (found["stock"], found["prices"], "Prices are not known" in found.warned) == ([], None, True)
    cloud.failed(CATALOG, unknown, include=["prices"], saying="DescribePrice failed")


def test_a_reply_without_its_list_is_not_an_empty_stock(cloud):
    cloud.inject("no_list", "DescribeEpcStocks", count=0)
    cloud.failed(CATALOG, saying="holds no result")


@pytest.fixture
def preflight(cloud):
    def preflight(*needs):
        api = internal("_kce.client.api").KceApi(internal("_core.engine.run").Run(), task_of(CATALOG).accept({}))
        with api.run.cleanup:
            cluster = internal("_kce.cluster.model").Cluster(*cloud.kingsoft.clusters.values())
            return checks.preflight(api, [checks.Need(BUY | settings, buy) for settings, buy in needs], cluster)

    return preflight


def test_groups_that_draw_on_one_stock_are_counted_together(cloud, preflight):
    cloud.settings.epc_stock = 4
    assert preflight(({}, 2), ({"gpu_image_driver_id": "12.0_525.105.17"}, 2)) == checks.Findings()
    (problem,) = preflight(({}, 2), ({}, 3)).problems
    assert "5 machines of GPU-I are needed in cn-beijing-6a, and 4 are in stock." in problem
    assert "There are 4 in cn-beijing-6b" in problem


@pytest.mark.parametrize(
    ("settings", "saying"),
    [
        ({"instance_type": "GROUP-GM301"}, "lists no stock of GROUP-GM301"),
        ({"raid": "Raid0"}, "and not with Raid0"),
        ({"image_id": "img-9"}, "img-9 is not among the images"),
        ({"image_id": "img-2", "gpu_image_driver_id": "12.0_525.105.17"}, "Listed: 12.4_550.54.15"),
    ],
)
def test_what_is_merely_not_listed_is_a_doubt(preflight, settings, saying):
    findings = preflight((settings, 1))
    assert (findings.problems, [saying in doubt for doubt in findings.warnings]) == ([], [True])


def test_a_lookup_that_is_denied_ends_only_its_own_check(cloud, preflight):
    cloud.inject("denied", "DescribeEpcStocks")
    findings = preflight(({"image_id": "img-9"}, 1))
    assert (len(findings.warnings), list(findings.not_checked.values())) == (1, [["stock"]])


def test_no_need_makes_no_call(cloud, preflight):
    assert (preflight(), list(cloud.clouds.calls)) == (checks.Findings(), [])
