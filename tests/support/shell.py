"""Ansible's own commands, run as a user would run them."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import yaml

from .collection import ROOT

FOREIGN_VARIABLES = re.compile(r"(ALIBABA_CLOUD|ALICLOUD|KSYUN|KS|CNCLOUD)_.*|.*_proxy|.*_CA_BUNDLE|SSL_CERT_.*", re.I)


def environment():
    return os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ANSIBLE_CONFIG": str(ROOT / "ansible.cfg"),
        "ANSIBLE_COLLECTIONS_PATH": str(ROOT / ".build"),
        "ANSIBLE_REMOTE_TMP": str(Path.home() / "remote"),
        "ANSIBLE_ASYNC_DIR": str(Path.home() / "async"),
        "ANSIBLE_SSH_EXECUTABLE": "/bin/false",  # no mistake in a test can lead off this machine
        "ANSIBLE_NOCOLOR": "1",
        "LC_ALL": "C.UTF-8",
    }


def _around_the_failure(output):
    """Molecule and `always` go on after a failure, so the end alone may not show it."""
    first = max(output.find("fatal: "), 0)
    return output if len(output) < 8000 else f"{output[first : first + 4000]}\n...\n{output[-4000:]}"


def run(*command, fails=False, cwd=None, env=None, stderr=subprocess.STDOUT):
    """The command's output. It must fail if `fails`, and succeed if not."""
    done = subprocess.run(
        list(map(str, command)),
        env={name: value for name, value in (environment() | (env or {})).items() if value is not None},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        timeout=300,
        check=False,
    )
    assert bool(done.returncode) == fails, f"{_around_the_failure(done.stdout)}{done.stderr or ''}"
    return done.stdout


def play(tasks, *arguments, fails=False, env=None, **keywords):
    """Runs the tasks as one play, on localhost unless `hosts` says otherwise."""
    plays = [{"hosts": "localhost", "gather_facts": False, **keywords, "tasks": tasks}]
    Path("play.yml").write_text(yaml.safe_dump(json.loads(json.dumps(plays)), sort_keys=False))
    return run("ansible-playbook", "play.yml", *arguments, fails=fails, env=env)


def playbook(name, variables, *arguments, **keywords):
    Path("vars.json").write_text(json.dumps(variables))
    return run("ansible-playbook", f"cncloud.k8s.{name}", "-e", "@vars.json", *arguments, **keywords)


def task(module, *declarations, **keywords):
    return {f"cncloud.k8s.{module}": {name: value for part in declarations for name, value in part.items()}, **keywords}


def role(name, **variables):
    return {"ansible.builtin.include_role": {"name": f"cncloud.k8s.{name}"}, "vars": variables}


def that(*conditions):
    return {"ansible.builtin.assert": {"that": list(conditions)}}


def unpack_collection(name, folder):
    """Another collection, such as kubernetes/core, from the package `ansible`."""
    (wheel,) = ROOT.glob(".venv/wheels/ansible-12.*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(
            folder, [each for each in archive.namelist() if each.startswith(f"ansible_collections/{name}/")]
        )
    return folder
