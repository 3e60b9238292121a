"""The owners of evicted pods, as a real API server shows them. No controller runs, so the tests set each status."""

import pytest

from support.collection import internal
from support.kubernetes import eventually
from support.samples import BUY

Gate, Member = internal("_nodes.gate").Gate, internal("_nodes.health").Member
APPS = "/apis/apps/v1/namespaces/default"
GROUP = internal("_core.engine.plan").Target("group", "train")


@pytest.fixture
def members(cloud, real):
    """Deployment web and StatefulSet db each have a pod on the first. db is one replica short already."""
    cloud.changed("kce_epc_nodes", BUY, count=2)
    first = next(iter(real.nodes()))
    of_web = [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "web", "uid": "web", "controller": True}]
    for kind, name, owners, ready in (
        ("deployments", "web", [], 3),
        ("replicasets", "web-1", of_web, 3),
        ("statefulsets", "db", [], 2),
    ):
        labels = {"app": name}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": "none"}]}}
        spec = {"replicas": 3, "selector": {"matchLabels": labels}, "template": template}
        real.request("DELETE", f"{APPS}/{kind}")
        real.request("POST", f"{APPS}/{kind}", {"metadata": {"name": name, "ownerReferences": owners}, "spec": spec})
        report(real, f"{kind}/{name}", ready)
    real.add_pod("web-1-a", first, app="web-1")
    real.add_pod("db-0", first, owner="StatefulSet", app="db")
    return [Member(machine) for machine in real.nodes()]


def report(real, workload, ready):
    real.request("PATCH", f"{APPS}/{workload}/status", {"status": {"replicas": 3, "readyReplicas": ready}})


def new_gate(api, goal="new image"):
    return Gate(api.run, {}, GROUP, {}, lambda: api, goal)


def test_owners_are_awaited_also_by_a_rerun_until_they_are_back_scaled_down_or_deleted(real, members, connect):
    first = members[0].id
    new_gate(connect(real.kubeconfig)).evicting(members, [first])

    def awaited(*leaving, **more):
        return "\n".join(new_gate(connect(real.kubeconfig), **more).awaited(leaving))

    assert awaited() == ""
    report(real, "deployments/web", 2)
    report(real, "statefulsets/db", 1)
    assert "Deployment default/web has 2 of 3 replicas" in awaited()
    assert "StatefulSet default/db has 1 of 2 replicas" in awaited()
    assert (awaited(first), awaited(goal="old image")) == ("", "")

    real.request("PATCH", f"{APPS}/deployments/web", {"spec": {"replicas": 2}})
    real.request("DELETE", f"{APPS}/statefulsets/db")
    assert awaited() == ""


def test_a_user_who_may_not_read_owners_is_told_so(real, members, connect, plane):
    rbac = "/apis/rbac.authorization.k8s.io/v1"
    rules = [{"apiGroups": [""], "resources": ["nodes", "pods"], "verbs": ["list"]}]
    real.request("POST", f"{rbac}/clusterroles", {"metadata": {"name": "lister"}, "rules": rules})
    binding = {"roleRef": {"kind": "ClusterRole", "name": "lister"}, "subjects": [{"kind": "User", "name": "lister"}]}
    real.request("POST", f"{rbac}/clusterrolebindings", {"metadata": {"name": "lister"}, **binding})
    as_lister = {"Impersonate-User": "lister"}
    eventually("the role", lambda: plane.session.get(f"{plane.url}/api/v1/nodes", headers=as_lister).ok)

    gate = new_gate(connect(plane.kubeconfig("lister", "nobody")))
    gate.evicting(members, [members[0].id])
    assert gate.awaited() == []
    assert "cannot get resource" in gate.not_checked[0]
