minor_changes:
  - New playbook ``status``, with an AWX job, and new modules ack_status_info and kce_status_info. They say what is wrong
    with a cluster, worst first, and give the command that mends it.
  - ack_task - new module that pauses, resumes or cancels one of ACK's tasks. Cancelling a removal puts its nodes back
    into service.
  - ack_stock_info - new module that says where an instance type is in stock, and at what price. A pool that is refused
    or fails as sold out names similar types that are in stock.
  - ack_addon - ``redeploy`` mends an add-on whose latest change failed.
  - fleet - each finding has a ``severity`` and a ``command``. A part of the survey whose read is denied is a notice of
    kind ``not_checked``.
  - Playbooks - a variable that is typed without its prefix, such as ``-e region=cn-beijing``, is refused with the right
    name, unless another variable uses it. ``fleet_connection`` may be text, such as ``profile=shop``.
  - sandbox - tasks can be paused, resumed and cancelled. The changes ``broken_addon`` and ``task`` stage incidents.
breaking_changes:
  - A run that meets a paused ACK task fails at once, with the command that resumes it, and no longer waits for someone
    to resume it. With ``rolling_policy.pause_policy``, check the first batch, resume the task with ack_task, and rerun.
