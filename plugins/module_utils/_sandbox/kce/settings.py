"""What is not known about Kingsoft Cloud, and so can be set."""

from __future__ import annotations

from dataclasses import dataclass

from ..setting import setting


@dataclass
class KceSettings:
    list_encoding: str = setting("zero_based", "The encoding that kce2 honours.", ("zero_based", "one_based", "json"))
    other_encodings: str = setting(
        "rejected",
        "What kce2 does with a form that is not in its encoding. It rejects it, or drops the entries it cannot read.",
        ("rejected", "ignored"),
    )
    ignore_id_filter: bool = setting(False, "Whether kce2 ignores lists of IDs, in removals too.")
    late_labels: bool = setting(False, "Whether a Kingsoft node shows neither labels nor machine until it runs.")
    node_order: str = setting(
        "oldest_first", "The order in which kce2 lists nodes.", ("oldest_first", "newest_first", "shuffled")
    )
    same_created_time: bool = setting(True, "Whether the nodes of one Kingsoft order share their time of creation.")
    deleted_machines: str = setting(
        "gone",
        "What becomes of a machine whose node kce2 deletes with its machine. The older KCE keeps bare metal.",
        ("gone", "recycled", "kept"),
    )
    hide_disks: bool = setting(False, "Whether kce2 reports no data disks, and a system disk of size 0 with no type.")
    strict_joins: bool = setting(False, "Whether a machine must be stopped and support containers to join KCE.")
    client_tokens: str = setting(
        "honoured",
        "What CreateEpc does with a token that it has seen. It answers with that machine as it is now, repeats its "
        "first reply, has forgotten the token after ten minutes, or buys again.",
        ("honoured", "replayed", "forgotten", "ignored"),
    )
    phase_follows_power: bool = setting(
        True, "Whether kce2 shows a node in Error as soon as its machine is off, or only when Kubernetes misses it."
    )
    machines_name_cluster: bool = setting(True, "Whether epc reports the cluster that a machine is a node of.")
    duplicate_tags: str = setting(
        "rejected",
        "What Kingsoft's CreateTag does with a tag that exists. It rejects it, accepts it, or lists it twice.",
        ("rejected", "accepted", "repeated"),
    )
    tag_listing_delay: float = setting(0.0, "Seconds until Kingsoft lists a new tag.")
    key_id_spelling: str = setting(
        "KeyId", "The name under which CreateEpc reads the SSH key. It ignores the other.", ("KeyId", "keyId")
    )
    trade_knows_machines: bool = setting(True, "Whether trade, which renews subscriptions, knows a machine by its ID.")
    price_covers_term: bool = setting(True, "Whether epc quotes a subscription for its whole term, or for a month.")
    event_times: str = setting(
        "beijing",
        "How epc writes and reads the times of events. As Beijing time with no zone, or as UTC with a Z.",
        ("beijing", "utc"),
    )
    join_sets_security_group: bool = setting(
        True, "Whether a machine that joins KCE loses its security groups for the one of the request."
    )
    gpu_plugin: bool = setting(True, "Whether Kingsoft's clusters run the plug-in through which nodes offer GPUs.")
    epc_stock: int = setting(10000, "How many machines of each model epc has for sale in each zone.")
