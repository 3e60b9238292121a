"""What ECS shows of the trial's one node, which must be as its pool describes it."""

from __future__ import annotations

from ansible_collections.cncloud.k8s.plugins.module_utils._core.documents import as_documents, dig

from .trial import Trial


def compare_with_pool(trial: Trial, pool: str) -> None:
    found = trial.run("ack_node_pool_info", {"cluster": trial.name, "name": pool}).get("node_pools")
    if not found or found[0]["unknown_on_nodes"]:
        return
    differs = sorted({option for node in found[0]["outdated_nodes"] for option in node["differs"]})
    evidence = f"The node differed from its pool in: {', '.join(differs) or 'nothing'}."
    trial.find("ECS shows the key pair", not differs, evidence)
    request, reply = trial.last["DescribeDisks"]
    tagged = "Tag.1.Key" in request.query and bool(as_documents(dig(reply, "Disks.Disk")))
    trial.find("A pool's disks carry", tagged, f"Its disk was {'' if tagged else 'not '}found by the pool's tags.")
    dated = found[0]["image_id"].rpartition("_")[2].partition(".")[0].isdigit()
    evidence = f"The pool's image ID did {'' if dated else 'not '}end in a date. No second image was seen."
    trial.find("Public images of one type", None, evidence)
