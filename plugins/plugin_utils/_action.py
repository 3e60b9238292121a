"""Runs a task inside the controller when it would run on this machine anyway.

That skips packing a module and starting Python, which is nearly all the time that a task takes.
"""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

from ansible.constants import config
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils._ack.client.profiles import refuse_two_regions
from ..module_utils._core.documents import Document, dig, text_at
from ..module_utils._core.engine.run import Run
from ..module_utils._core.engine.task import Task, failed
from ..module_utils._core.errors import MissingLibrary, Refused
from ..module_utils._core.http.client import load_transport
from ..module_utils._core.words import listed
from ._command import command_has_ended, ending_with_the_command
from ._connection import with_declared_connection, with_host_connection
from ._controller import CORE_VERSION, plain, untemplated
from ._guards import guards
from ._rerun import same_variables
from ._slips import refuse_slips
from ._spelling import refuse_changed_numbers
from ._variables import GROUPS, variables_for

SWITCH = "cncloud_in_controller"
ROLE = "cncloud_role"  # set by our roles on their task
PLAYBOOK = "cncloud_playbook"  # the same, for our playbooks

with suppress(MissingLibrary):  # once for the command, or each task's fork would load it again
    load_transport()


def with_full_paths(options: Document, *more: str, inventory_dir: str = "") -> Document:
    """They start at the current folder, or else at the inventory's. A module would start inside the collection."""
    found = {}
    for name in ("plan_out", "approved_plan", "kubeconfig", *more):
        path = text_at(options, name).strip()
        here, beside = os.path.abspath(os.path.expanduser(path)), os.path.abspath(os.path.join(inventory_dir, path))
        full = beside if not os.path.exists(here) and os.path.isfile(beside) else here
        # A kubeconfig may also be given as content, or lie beside a playbook of the user's.
        if os.path.isfile(full) if name == "kubeconfig" else path and not path.startswith("{"):
            found[name] = full
    return options | found


def _refuse_other_hosts(playbook: str, task_vars: Document) -> None:
    """With --limit a playbook runs on the selected hosts. On localhost alone it would do nothing, and be green."""
    hosts, group = task_vars["ansible_play_hosts_all"], GROUPS.get(playbook[:3])
    if "localhost" in hosts or (len(hosts) == 1 and hosts[0] in task_vars["groups"].get(group, ())):
        return
    one = f", or select one host of the group {group}. For several clusters, use cncloud.k8s.fleet" if group else ""
    raise Refused(f"--limit selects {listed(hosts)}, and nothing was done. Leave it out, or add localhost to it{one}.")


class InController(ActionBase):
    task: ClassVar[Task[Any]]
    _supports_check_mode = True
    _supports_async = True

    def run(self, tmp: Any = None, task_vars: Any = None) -> Document:
        result: Document = super().run(tmp, task_vars)
        owner = task_vars.get(ROLE) or task_vars.get(PLAYBOOK)
        try:
            refuse_changed_numbers(self.task.fields, self._as_loaded(owner, task_vars), self._loader)
            arguments = self._from_variables(str(owner), task_vars) if owner else self._arguments()
        except Refused as refusal:
            result |= untemplated(failed(refusal))
            return result
        result |= self._outcome(arguments, task_vars)
        if owner and result.get("failed"):
            result["msg"] = untemplated(self._in_terms_of(str(owner), str(result.get("msg")), task_vars))
        return result

    def _as_loaded(self, owner: str | None, task_vars: Document) -> Document:
        """Before 2.19, a value that went through Jinja no longer knows its file. So a role's variables stand in."""
        if CORE_VERSION >= (2, 19) or not owner:
            return dict(self._task.args)
        names = variables_for(str(owner), self._task.args)
        return {option: task_vars.get(names.get(option, ""), value) for option, value in self._task.args.items()}

    def _from_variables(self, owner: str, task_vars: Document) -> Document:
        """The arguments of a role's or a playbook's task, with what its variables say of guards and the account."""
        alone, cloud = PLAYBOOK in task_vars, owner[:3]
        if alone and task_vars.get("ansible_limit") and owner != "fleet":
            _refuse_other_hosts(owner, task_vars)
        arguments = guards(owner, self._templar, task_vars) | self._arguments()
        if owner != "fleet":  # it judges each host's variables
            users = None if alone else self._task.play.get_ds()
            refuse_slips(owner, task_vars, arguments, alone=alone, users=users)
        if cloud in GROUPS:
            arguments = with_host_connection(cloud, arguments, self._templar, task_vars)
            if owner != cloud:
                arguments = with_declared_connection(cloud, arguments, self._templar, task_vars)
            if cloud == "ack" and "fleet_connection" in task_vars:
                with self._surroundings():
                    refuse_two_regions(self.task.nesting.lifted(arguments) if self.task.nesting else arguments)
        return with_full_paths(arguments)

    def _outcome(self, arguments: Document, task_vars: Document) -> Document:
        if self._runs_here(task_vars):
            run = Run(bool(self._task.check_mode), self._progress, command_has_ended)
            for_a_fleet = task_vars.get(PLAYBOOK) == "fleet"
            declares = "epc_node_groups" in task_vars or "fleet_connection" in task_vars
            if PLAYBOOK in task_vars and (declares or for_a_fleet):
                run.same_variables = same_variables(task_vars, for_a_fleet=for_a_fleet)
            with self._surroundings():
                result = self._execute(run, arguments, task_vars)
            # The target's Python may have a library that the controller lacks.
            if not isinstance(run.failure, MissingLibrary) or run.wrote_at is not None:
                return result
        result = self._execute_as_module(arguments, task_vars)
        if dig(result, "plan.changes"):  # a module can print nothing while it runs
            self._progress(text_at(result, "plan.text"))
        return result

    def _in_terms_of(self, owner: str, message: str, task_vars: Document) -> str:
        """The user of a role or a playbook sets variables, and the message names options."""
        missing = " ".join(re.findall(r"required[^:\n]*: ([\w, ]+)", message))
        named = dict.fromkeys([*re.findall(r"(\w+): ", message), *re.findall(r"\w+", missing)])
        hints = [f"{option} is {variable}" for option, variable in variables_for(owner, named).items()]
        place = "role" if ROLE in task_vars else "playbook"
        return f"{message} In this {place}, {', and '.join(hints)}." if hints else message

    def _arguments(self) -> Document:
        arguments: Document = plain(self._task.args)
        if self.task.nesting is None:
            return arguments
        defaults: dict[str, Document] = {}
        for level in self._task.module_defaults or []:
            for module in self.task.nesting.modules.values():
                if f"cncloud.k8s.{module}" in level:
                    defaults[module] = plain(self._templar.template(level[f"cncloud.k8s.{module}"]))
        return self.task.nesting.with_defaults(arguments, defaults) if defaults else arguments

    def _runs_here(self, task_vars: Document) -> bool:
        local = self._connection.transport.rpartition(".")[2] == "local"
        wanted = SWITCH not in task_vars or boolean(self._templar.template(task_vars[SWITCH]))
        return bool(local and wanted and not self._task.async_val and not self._connection.become)

    @contextmanager
    def _surroundings(self) -> Iterator[None]:
        """The environment and the folder that a local module would have. Loop items share this process."""
        extra: Document = {}
        self._compute_environment_string(extra)
        environment, folder = dict(os.environ), os.getcwd()
        try:
            os.environ.update({name: str(value) for name, value in extra.items()})
            os.chdir(self._loader.get_basedir())
            yield
        finally:
            os.chdir(folder)
            for name in os.environ.keys() - environment.keys():
                del os.environ[name]
            os.environ.update({name: value for name, value in environment.items() if os.environ.get(name) != value})

    def _execute(self, run: Run, arguments: Document, task_vars: Document) -> Document:
        options: Document = {}
        try:
            options = self.task.accept(arguments)
        except Refused as refusal:
            result = failed(refusal)
        else:
            result = self.task.execute(run, options, diff=bool(self._task.diff))
        # A module adds this itself: always before 2.21, and since then on request.
        if CORE_VERSION < (2, 21) or config.get_config_value("INJECT_INVOCATION", variables=task_vars):
            result["invocation"] = {"module_args": self.task.echo(options)}
        safe: Document = untemplated(result)
        return safe

    def _progress(self, message: str) -> None:
        """On standard error, so that output which a program reads stays as it is."""
        if not self._task.no_log:
            Display().display(textwrap.indent(message, "  "), stderr=True)

    def _execute_as_module(self, arguments: Document, task_vars: Document) -> Document:
        wrap_async = bool(self._task.async_val) and not self._connection.has_native_async
        try:
            with ending_with_the_command():
                result: Document = self._execute_module(
                    module_args=arguments, task_vars=task_vars, wrap_async=wrap_async
                )
            return result
        finally:
            if not wrap_async:
                self._remove_tmp_path(self._connection._shell.tmpdir)
