"""The vendors' own clients, pointed at the sandbox that the environment names."""

# pylint: disable=dangerous-default-value  # these defaults are only read

import json
import os

from alibabacloud_cs20151215 import models
from alibabacloud_cs20151215.client import Client
from alibabacloud_tea_openapi.utils_models import Config
from ksyun.client.epc.v20151101 import models as epc_models
from ksyun.client.epc.v20151101.client import EpcClient
from ksyun.client.kce2.v20230101 import models as kce_models
from ksyun.client.kce2.v20230101.client import Kce2Client
from ksyun.client.tagv2.v20200901 import models as tag_models
from ksyun.client.tagv2.v20200901.client import Tagv2Client
from ksyun.client.trade.v20200831 import models as renewal_models
from ksyun.client.trade.v20200831.client import TradeClient as RenewalClient
from ksyun.client.trade.v20250828 import models as trade_models
from ksyun.client.trade.v20250828.client import TradeClient
from ksyun.common.credential import Credential
from ksyun.common.profile.client_profile import ClientProfile
from ksyun.common.profile.http_profile import HttpProfile


class Alibaba:
    def __init__(self, env=os.environ, **config):
        self.region = env["ALIBABA_CLOUD_REGION"]
        self.client = Client(
            Config(
                access_key_id=env["ALIBABA_CLOUD_ACCESS_KEY_ID"],
                access_key_secret=env["ALIBABA_CLOUD_ACCESS_KEY_SECRET"],
                endpoint=env["ALIBABA_CLOUD_CS_ENDPOINT"].removeprefix("http://"),
                protocol="http",
                region_id=self.region,
                **config,
            )
        )

    def call(self, action, *ids, **request):
        """The request goes through the SDK's model, and so does the reply."""
        (method,) = (name for name in vars(Client) if name.replace("_", "") == action.lower())
        model = getattr(models, f"{action}Request", None)
        response = getattr(self.client, method)(*ids, *([model().from_map(request)] if model else []))
        return response.to_map().get("body")

    def clusters(self):
        return {each["name"]: each for each in self.call("DescribeClustersForRegion", self.region)["clusters"]}

    def pools(self, cluster):
        pools = self.call("DescribeClusterNodePools", self.clusters()[cluster]["cluster_id"])["nodepools"]
        return {pool["nodepool_info"]["name"]: pool for pool in pools}


class Kingsoft:
    def __init__(self, env=os.environ):
        def client(kind, variable):
            http = HttpProfile(protocol="http", endpoint=env[variable].removeprefix("http://"))
            keys = Credential(env["KSYUN_ACCESS_KEY"], env["KSYUN_SECRET_KEY"])
            return kind(keys, env["KSYUN_REGION"], ClientProfile(httpProfile=http))

        self.kce, self.epc = client(Kce2Client, "KSYUN_KCE_ENDPOINT"), client(EpcClient, "KSYUN_EPC_ENDPOINT")
        self.tags = client(Tagv2Client, "KSYUN_EPC_ENDPOINT")  # the sandbox has one address for all
        self.trade, self.renewal = (client(kind, "KSYUN_EPC_ENDPOINT") for kind in (TradeClient, RenewalClient))

    def call(self, action, **request):
        services = (self.epc, epc_models), (self.kce, kce_models), (self.tags, tag_models)
        services += (self.trade, trade_models), (self.renewal, renewal_models)
        client, requests = next(each for each in services if hasattr(each[0], action))
        model = getattr(requests, f"{action}Request")()
        for name, value in request.items():  # its from_json_string would drop a false
            assert hasattr(model, name), f"the SDK knows no {name}"
            setattr(model, name, value)
        return json.loads(getattr(client, action)(model))

    def nodes(self, cluster="demo"):
        (found,) = (
            each for each in self.call("DescribeClusters")["Data"]["ClusterSet"] if each["ClusterName"] == cluster
        )
        return self.call("DescribeNodes", ClusterId=found["ClusterId"], MaxResults=50)["Data"]["InstanceSet"]
