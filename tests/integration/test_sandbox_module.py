"""The sandbox as users start it, and the demo."""

import json
import tempfile
from pathlib import Path

import pytest

from support.samples import CLUSTER
from support.shell import run
from support.stand_ins import serving
from support.ways import WAYS


@pytest.fixture(params=WAYS)
def rig(new_rig, request):
    rig = new_rig(request.param)
    yield rig
    rig.run("sandbox", path="box", state="stopped")


def test_it_starts_once_takes_faults_and_changes_and_stops(rig, monkeypatch):
    rig.changed("sandbox", path="box", check=True)
    assert not Path("box").exists()
    started = rig.changed("sandbox", path="box", operation_seconds=0)
    assert (len(started["epc_hosts"]), rig.ok("sandbox", path="box")["env"]) == (20, started["env"])
    exported = run("sh", "-c", ". box/env.sh && env").splitlines()
    for name, value in started["env"].items():
        assert f"{name}={value}" in exported
        monkeypatch.setenv(name, value)
    assert json.loads(Path("box/sandbox.kubeconfig").read_text()) == started["kubeconfigs"]["demo"]
    rig.changed("sandbox", path="box", faults=[{"kind": "denied", "action": "CreateCluster"}])
    rig.failed("ack_cluster", CLUSTER, saying="HTTP 403")
    rig.changed("ack_cluster", CLUSTER)
    report = rig.changed("sandbox", path="box", changes=[{"cluster": "prod", "fields": {"state": "inactive"}}])
    assert report["writes"] == ["CreateCluster"] * 2
    rig.failed("ack_cluster", CLUSTER, saying="state inactive")
    rig.failed("sandbox", path="box", changes=[{"cluster": "none"}], saying="no cluster none")
    rig.changed("sandbox", path="box", state="stopped")
    rig.ok("sandbox", path="box", state="stopped")
    rig.failed("ack_cluster_info", saying="could not connect")


def test_it_overwrites_no_file_of_the_users(rig):
    Path("box").mkdir()
    Path("box/env.sh").write_text("export MINE=1\n")
    rig.refused("sandbox", path="box", saying="no sandbox wrote it")


def test_the_demo_ignores_what_the_shell_holds_and_leaves_nothing(cloud):
    # ansible-core 2.22 puts a socket there, and the test's own folder is too long a path for one.
    with tempfile.TemporaryDirectory() as short, serving(lambda _request: (500, {}, "")) as (decoy, seen):
        shell = dict.fromkeys(["http_proxy", "https_proxy", "ALIBABA_CLOUD_STS_ENDPOINT"], decoy)
        shell |= {"ALIBABA_CLOUD_ROLE_ARN": "acs:ram::1:role/admin", "ALIBABA_CLOUD_PROFILE": "real"}
        output = run("ansible-playbook", "cncloud.k8s.demo", env=shell | {"TMPDIR": short})
        left = list(Path(short).glob("cncloud-*"))
    for words in ("a month", "The second pass changed nothing.", "2 in step, 1 drifted", "desired_size: 2 -> 3"):
        assert words in output
    assert "node pool general: 1 of 2, about" in output
    assert "Bare-metal group train: 4 x GPU-I, Running" in output
    assert (output.count("+ create cluster prod"), output.count("desired_size: 2 -> 3"), output.count("[WARNING")) == (
        1,
        1,
        0,
    )
    assert (seen, list(cloud.clouds.calls), left) == ([], [], [])


def test_the_demo_stops_its_sandbox_on_failure():
    output = run("ansible-playbook", "cncloud.k8s.demo", "-e", "demo_pools=nonsense", fails=True)
    assert "changed: [localhost]" in output.partition("TASK [Stop the sandbox]")[2].partition("TASK")[0]
