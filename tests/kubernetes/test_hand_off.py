"""The manual's way from an empty account to a Helm release, with the real kubernetes.core and Helm."""

import re
from pathlib import Path

import yaml

from support.collection import ROOT
from support.kubernetes import PROGRAMS
from support.shell import environment, run, unpack_collection

CHART = {
    "Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}",
    "templates/greeting.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: greeting}\ndata: {text: hello}\n",
}


def test_a_short_lived_kubeconfig_installs_a_release_and_reaches_no_disk_and_no_log(cloud, plane, tmp_path):
    cluster, release = re.findall(r"^```yaml\n(.*?)^```", (ROOT / "docs/empty-account.md").read_text(), re.M | re.S)
    declared = yaml.safe_load(cluster)
    cloud.changed("ack_stack", cluster=declared["ack_cluster"], node_pools=declared["ack_node_pools"])
    config = plane.kubeconfig()
    cloud.clouds.distort = lambda _action, reply: (
        reply | {"config": yaml.safe_dump(config)} if "config" in reply else reply
    )
    Path("chart/templates").mkdir(parents=True)
    for name, text in CHART.items():
        Path("chart", name).write_text(text)
    # Where Ansible and the two libraries would put the key. A file that came and went changes its folder's time.
    on_disk, for_modules = tmp_path / "temporary", tmp_path / "for-modules"
    for folder in (on_disk, for_modules):
        folder.mkdir()
    # Python tries its temporary folder as it starts, so the times are set after that.
    reset = {"hosts": "localhost", "gather_facts": False, "tasks": [{"raw": f"touch -d @0 {on_disk} {for_modules}"}]}
    Path("release.yml").write_text(yaml.safe_dump([reset]) + release)
    env = {
        "ANSIBLE_COLLECTIONS_PATH": f"{ROOT / '.build'}:{unpack_collection('kubernetes/core', tmp_path / 'others')}",
        "PATH": f"{environment()['PATH']}:{PROGRAMS}",
        "TMPDIR": str(on_disk),
        "ANSIBLE_REMOTE_TMP": str(for_modules),
    }

    output = run("ansible-playbook", "release.yml", "-vvv", "-e", f"chart={Path('chart').absolute()}", env=env)

    installed = plane.session.get(f"{plane.url}/api/v1/namespaces/shop/configmaps/greeting").json()
    assert (installed["data"], installed["metadata"]["annotations"]["meta.helm.sh/release-name"]) == (
        {"text": "hello"},
        "shop",
    )
    assert cloud.clouds.calls[-1].query["TemporaryDurationMinutes"] == "15"
    assert config["users"][0]["user"]["client-key-data"][:60] not in output
    assert [folder.stat().st_mtime for folder in (on_disk, for_modules)] == [0, 0]
