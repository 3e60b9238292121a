"""Endpoints, TLS, proxies, redirects, and the forms that errors take."""

import json
import os
import ssl

import pytest
import trustme

from support.collection import internal, task_of
from support.samples import BUY
from support.stand_ins import serving

CLOUDS = [("ack_cluster_info", "endpoint"), ("kce_cluster_info", "kce_endpoint")]


def test_the_real_endpoints_are_the_default():
    run, keys = internal("_core.engine.run").Run(), {"access_key": "key-id", "secret_key": "secret"}
    ack = internal("_ack.client.api").AckApi(run, task_of("ack_doctor").accept(keys | {"region": " CN-Shanghai "}))
    kce = internal("_kce.client.api").KceApi(run, task_of("kce_doctor").accept(keys | {"region": "cn-beijing-6"}))
    assert ack.endpoint == "https://cs.cn-shanghai.aliyuncs.com"
    services = ("kce2", "epc", "vpc", "iam", "tagv2", "trade")
    assert kce.endpoints == {name: f"https://{name}.api.ksyun.com" for name in services}


@pytest.mark.parametrize(("module", "option"), CLOUDS)
def test_tls_is_verified_against_the_usual_or_a_private_ca(cloud, module, option):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path("ca.pem")
    secure = internal("_sandbox.server").Sandbox(cloud.clouds, context)
    try:
        address = {option: secure.env["ALIBABA_CLOUD_CS_ENDPOINT" if option == "endpoint" else "KSYUN_KCE_ENDPOINT"]}
        cloud.failed(module, address, saying="For a private CA set ca_path")
        assert cloud.ok(module, address, ca_path="ca.pem").calls
        assert cloud.ok(module, address, validate_certs=False).calls
        cloud.failed(module, address, ca_path="none.pem", saying="does not exist")
    finally:
        secure.close()


@pytest.mark.parametrize(("module", "option"), CLOUDS)
def test_plain_http_beyond_loopback_needs_an_option_and_a_proxy_is_used(cloud, monkeypatch, module, option):
    cloud.failed(module, {option: "http://api.invalid"}, saying="allow_http: true")
    with serving(lambda _request: (403, {}, "{}")) as (proxy, seen):
        for name in ("http_proxy", "https_proxy"):
            monkeypatch.setenv(name, proxy.replace("//", "//user:proxy-secret@"))
        cloud.failed(module, {option: "http://api.invalid"}, allow_http=True, saying="HTTP 403")
        result = cloud.failed(module, {option: "cs-vpc.invalid"}, retries=0, saying="could not connect")
    assert [(each.command, each.path[:18]) for each in seen][-1] == ("CONNECT", "cs-vpc.invalid:443")
    assert seen[0].path.startswith("http://api.invalid/")
    assert "proxy-secret" not in result["msg"]


@pytest.mark.parametrize(("module", "option"), CLOUDS)
def test_credentials_never_follow_a_redirect(cloud, module, option):
    elsewhere = os.environ["ALIBABA_CLOUD_CS_ENDPOINT"]
    with serving(lambda _request: (307, {"Location": elsewhere}, "")) as (url, seen):
        assert not cloud.failed(module, {option: url}, saying="redirected").calls
    assert len(seen) == 1


def test_a_netrc_file_does_not_replace_the_signature(cloud):
    with open(os.path.expanduser("~/.netrc"), "w") as file:
        file.write("machine 127.0.0.1 login user password secret\n")
    assert cloud.ok("ack_cluster_info").calls


@pytest.mark.parametrize(("module", "option"), CLOUDS)
@pytest.mark.parametrize(
    "body",
    [
        json.dumps({"code": "Bad", "message": "no good", "requestId": "r-1", "status": 400}),
        json.dumps({"Code": "Bad", "Message": "no good", "RequestId": "r-1"}),
        json.dumps({"RequestId": "r-1", "Error": {"Type": "Sender", "Code": "Bad", "Message": "no good"}}),
        json.dumps({"requestId": "r-1", "error": {"code": "Bad", "message": "no good"}}),
        "<Error><RequestId>r-1</RequestId><Code>Bad</Code><Message>no good</Message></Error>",
    ],
)
def test_an_error_gives_code_message_and_request_id(cloud, module, option, body):
    with serving(lambda _request: (400, {}, body)) as (url, _seen):
        cloud.failed(module, {option: url}, saying="Bad: no good (HTTP 400, request ID r-1)")


@pytest.mark.parametrize("endpoint", ["https://user:secret@host.invalid", "host.invalid/path", "ftp://host.invalid"])
def test_an_endpoint_is_only_a_host(cloud, endpoint):
    assert "secret" not in cloud.failed("ack_cluster_info", endpoint=endpoint, saying="endpoint is not allowed")["msg"]


def test_a_closed_port_is_named_and_changes_nothing(cloud):
    with serving(None) as (url, _seen):
        pass
    cloud.refused("kce_epc_nodes", BUY, count=1, kce_endpoint=url, saying=[url, "could not connect"])
