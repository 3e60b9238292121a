"""The two ways in which Ansible runs a task, without a process for each."""

import contextlib
import io
import json
from types import SimpleNamespace
from unittest import mock

from ansible.module_utils import basic
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.task import Task

from .collection import plugin

try:
    from ansible.module_utils.testing import patch_module_args
except ImportError:  # before ansible-core 2.19

    def patch_module_args(arguments):
        return mock.patch.object(basic, "_ANSIBLE_ARGS", json.dumps({"ANSIBLE_MODULE_ARGS": arguments}).encode())


def as_module(module, options, check):
    flags = {"_ansible_check_mode": check, "_ansible_diff": True, "_ansible_no_log": True}
    output, warnings = io.StringIO(), []
    with (
        patch_module_args(options | flags),
        # Ansible keeps a module's warnings in a global, as it expects the process to end.
        mock.patch.object(basic.AnsibleModule, "warn", lambda _module, text: warnings.append(text)),
        contextlib.redirect_stdout(output),
        contextlib.suppress(SystemExit),
    ):
        plugin(f"modules.{module}").main()
    result = json.loads(output.getvalue())
    result.pop("exception", None)
    return result | ({"warnings": warnings} if warnings else {})


def in_controller(module, options, check):
    task = Task()
    task.args, task.check_mode, task.diff, task.no_log = options, check, True, True
    shell = SimpleNamespace(tmpdir=None, env_prefix=lambda **_variables: "")
    connection = SimpleNamespace(transport="local", become=None, _shell=shell)
    templar = SimpleNamespace(template=lambda value: value)
    action = plugin(f"action.{module}").ActionModule(task, connection, None, DataLoader(), templar, None)
    return json.loads(json.dumps(action.run(task_vars={})))


WAYS = {"module": as_module, "controller": in_controller}
