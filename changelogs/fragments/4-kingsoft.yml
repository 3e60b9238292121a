---
breaking_changes:
  - >-
    kce_epc_nodes, kce_epc_node_repair - an order with ``buy_with: kce``, a reinstall, and a node's name in ``replace`` are noted
    in a Kingsoft tag, so that another controller or AWX job does not repeat them. Allow ``tagv2:CreateTag``, ``tagv2:ListTags``
    and ``tagv2:DeleteTag``. With endpoints of your own, also set ``tag_endpoint``. Or set ``cloud_notes: false``, and give
    machine IDs in ``replace``.
  - >-
    kce_epc_nodes, kce_epc_node_repair - a node stops or leaves only after a drain. Give ``kubeconfig``, or set ``drain: false``.
    In the role and the playbooks, these are ``epc_kubeconfig`` and ``epc_drain``.
  - >-
    kce_epc_nodes, kce_epc_host - ``state: absent`` needs consent, and so does a group's new ``NoExecute`` taint.
    Set ``force: true`` (in the role, ``epc_force``), or apply an approved plan.
  - >-
    kce_epc_nodes - removing a node that runs control plane components is refused. Set ``remove_control_plane: true``.
  - >-
    kce_epc_nodes - a task fails, on any controller, while a machine goes on billing that was to be released or is not needed.
    Release it, or list it in ``ignore_instance_ids``.
  - >-
    kce_epc_nodes - releasing a machine with delete protection is refused before its node leaves. Set
    ``delete_protection: false`` to lift the protection, or ``delete_instances: false``.
  - >-
    kce_epc_nodes - a node's name or ID in ``instance_ids`` is refused with ``state: absent`` too. Give its machine's ID.
  - >-
    kce_epc_nodes - a lower ``count`` removes no healthy node while two or more of the members that stay are down.
    Repair or remove those first.
  - >-
    kce_epc_node_repair - members of the nodes' groups that are down already count against ``batch_size``. Repair those members
    in the same task, or raise ``batch_size`` as the refusal says.
  - >-
    kce_epc_node_repair - a reinstall is refused if Kingsoft does not list its new image or GPU driver. To try it anyway, set
    ``preflight: warn``. It is also refused if the machine has data disks that nothing declares. Give ``data_disks``.
  - kce_node_info, kce_epc_host_info - a null ``instance_ids`` is refused. To select all machines, leave the option out.
minor_changes:
  - >-
    kce_epc_nodes - a lower ``count`` first takes nodes that are powered off or NotReady, then daily machines, then the
    subscriptions that end soonest.
  - >-
    kce_epc_nodes - ``replace`` swaps one member at a time, so you pay for only one extra machine. Members that are down are
    swapped first, together. With ``buy_with: epc`` or ``cloud_notes: false``, all successors are still bought at once.
  - kce_epc_node_set - with a kubeconfig, the time of a check grows with the nodes, and no longer with groups times nodes.
  - kce_epc_nodes - a plan says until when a machine is paid.
  - kce_epc_nodes - returns ``unconfirmed_instance_ids``. With ``kubeconfig``, it waits until new members are Ready.
  - >-
    kce_epc_node_repair - ``nodes`` takes host names, serial numbers and addresses. With ``node_groups``, a reinstall takes the
    login, ``container`` and ``data_disks`` from the group's declaration.
  - kce_doctor - checks that tags can be listed.
  - playbook epc_scale - the count that you give is the consent, so ``epc_scale_force`` is no longer needed.
bugfixes:
  - >-
    Drains - a drain waits until the volumes of the evicted pods are detached. For that, let the kubeconfig's user list
    ``volumeattachments`` and ``persistentvolumes``.
  - >-
    Drains - an eviction that a webhook turns down is asked for again every 5 seconds, and ``drain.timeout`` holds. Pods that land
    after the cordon are evicted too, and the pods of a dead machine are not waited for.
  - >-
    Drains - a kubeconfig's ``proxy-url``, intermediate authority and ``tokenFile`` work as in kubectl. An ``exec`` program that
    fails is named, and credentials that expire are fetched again.
  - kce_epc_nodes - a failure names the machines that were bought and not joined, and returns them in ``retained_instance_ids``.
  - kce_epc_nodes - a machine that left and was kept no longer stops another controller from growing the group.
  - kce_epc_nodes - machines bought through epc go into the cluster's project, unless ``project_id`` is given.
  - >-
    kce_epc_nodes - a member's image, GPU driver, SSH key, RAID, network mode, billing, project and RoCE clusters are compared with
    its machine. A machine that joined without a reinstall shows as drift if it runs another image.
  - kce_epc_nodes - the SSH key is sent to epc as ``KeyId``, as Kingsoft's Terraform provider does, and is read back.
  - >-
    kce_epc_nodes - a stop may take two minutes to show, and a rejected release is tried again for 15 minutes. A machine that is
    locked, has no network or failed to install ends the wait at once.
  - kce_epc_node_repair - the next machine is stopped only when the node before it has booted again and is Ready.
  - kce_epc_node_repair - a machine is judged by the image and driver that it has, and not by those that it was joined with.
  - >-
    kce_epc_node_repair - the journal of a failed task no longer makes another task, or the same one days later, skip nodes.
    A full disk no longer keeps a machine off. A failure names what it left cordoned, off or out of the cluster.
  - >-
    kce_epc_node_repair - a reinstall that was cut off is finished from any controller, by the repair or by the group's
    declaration. The group no longer buys another machine, and brings back a node that a repair left cordoned or off.
  - kce_epc_node_repair - it waits for a task on the same controller that works on more than eight groups of the cluster.
  - kce_epc_host - a machine in another project is found, and no longer counts as released.
  - Kingsoft modules - a journal with a value of the wrong type is refused, and the message names the field.
