"""A task needs only its own libraries, and says which is missing before it writes."""

import subprocess
import sys
from pathlib import Path

import pytest

from support.collection import plugin
from support.libraries import uninstall
from support.samples import BUY, CLUSTER

LIBRARIES = "alibabacloud_credentials charset_normalizer jq kubernetes pydantic requests requests_aws4auth urllib3 yaml"
LOAD_EVERY_MODULE = f"""
import importlib, pkgutil, sys
sys.modules.update(dict.fromkeys({LIBRARIES.split()}))
import ansible_collections.cncloud.k8s.plugins.modules as modules
for each in pkgutil.iter_modules(modules.__path__):
    print(importlib.import_module(f"{{modules.__name__}}.{{each.name}}").DOCUMENTATION)
"""


def test_every_module_and_its_options_load_without_a_library():
    collections = next(folder for folder in sys.path if Path(folder, "ansible_collections/cncloud").exists())
    output = subprocess.check_output([sys.executable, "-c", LOAD_EVERY_MODULE], cwd=collections, text=True)
    assert output.count("\nmodule: ") == len(list(Path(plugin("modules.fleet").__file__).parent.glob("[a-z]*.py")))


@pytest.mark.parametrize(
    ("library", "name", "module", "options"),
    [
        ("requests", "requests", "ack_cluster", CLUSTER),
        ("requests_aws4auth.aws4auth", "requests-aws4auth", "kce_epc_nodes", BUY | {"count": 1}),
        ("alibabacloud_credentials", "alibabacloud-credentials", "ack_cluster_info", {"role_arn": "acs:ram::1:role/a"}),
        ("yaml", "PyYAML", "ack_cluster_export", {"all": True, "dest": "region"}),
        ("yaml", "PyYAML", "ack_stack", {"template": "stack.yml"}),
        ("yaml", "PyYAML", "ack_stack", {"cluster": CLUSTER, "policies": [{"name": "ACKAllowedRepos"}]}),
    ],
)
def test_a_missing_library_is_named_before_any_write(new_rig, monkeypatch, library, name, module, options):
    rig = new_rig("module")
    Path("stack.yml").write_text("Resources: {}")
    uninstall(monkeypatch, library)
    rig.refused(module, options, saying=[f"Python library ({name}", f"-m pip install {name}"])
