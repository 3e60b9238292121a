"""The manual and the plugins' examples, run as written."""

import re
from pathlib import Path

import pytest
import yaml

from support.collection import MODULES, ROOT, plugin
from support.shell import play, run

README, TRANSLATION = ROOT / "README.md", ROOT / "README.zh-CN.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
BARE_METAL = ROOT / "docs/bare-metal.md"
READERS = [module for module in MODULES if module.endswith(("_info", "_doctor"))]
CHANGED = re.compile(r"changed=[1-9]|\| CHANGED")
NOT_RERUN = re.compile(r"--check|plan_out=|# .* on every run")
# ansible-core 2.16 warns of the task by which it validates a role's arguments itself.
WARNING = re.compile(r"WARNING\]: (?!Using a mapping for `action`).*")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if line and not line.startswith("#")]


def links(page):
    return re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8"))


def name_of(page):
    return str(page.relative_to(ROOT))


def run_page(page, before_each=""):
    """A YAML block is saved under the name in its first line. A `bash` block needs an account or installs things."""
    for block in blocks(page, "yaml"):
        Path(block.partition("\n")[0].removeprefix("# ")).write_text(block, encoding="utf-8")
    sourced, outputs = "", []
    for command in commands(page):
        if command.startswith(". "):
            sourced += f"{command}\n"
            continue
        output = run("sh", "-e", "-c", sourced + before_each + command)
        assert not re.search(r"declared state\] \*+\n(  Waiting.*\n)*skipping", output), command
        if CHANGED.search(output) and not NOT_RERUN.search(command):
            rerun = run("sh", "-e", "-c", sourced + before_each + command)
            assert not CHANGED.search(rerun), f"{command}\n{rerun}"
            output += rerun
        assert not WARNING.findall(output), command
        outputs.append((command, output))
    return outputs


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page) and page != BARE_METAL], ids=name_of)
def test_a_pages_commands_succeed_with_no_warning_and_change_nothing_twice(prod, server, page):
    for name in ("host-1", "host-2"):
        prod.kingsoft.hosts[name] = prod.kingsoft.new_host(name, {}) | {"HostId": name}
    Path("demo.kubeconfig").write_text(yaml.safe_dump(server.kubeconfigs["demo"]))
    run_page(page)


def test_the_story_of_adopted_bare_metal_holds_with_a_new_state_folder_at_each_step(cloud):
    outputs = run_page(BARE_METAL, 'export CNCLOUD_STATE_DIR="$(mktemp -d "$PWD/state-XXXXXX")"\n')
    told = {
        "k8s.status": "gpu-3.* will not renew",
        "kce_epc_health_info": "gpu-5.*gpu_missing",
        "epc_swap_nodes=gpu-5": r"(?s)gpu-9 \S+ \S+: a spare.*gpu-5 \S+ \S+: parked",
        "epc_roll ": "wipes 8 nodes",
        "epc_swap_nodes=gpu-1": r"gpu-5 \S+ \S+: a spare",
    }
    for words, pattern in told.items():
        (output,) = (output for command, output in outputs if words in command)
        assert re.search(pattern, output), output
    assert not [command for command, output in outputs if re.search(r"Step.*: buy ", output)]


def test_the_translated_readme_has_the_same_examples_and_links():
    english, chinese = ([line.partition("#")[0] for line in commands(page)] for page in (README, TRANSLATION))
    assert chinese == english
    assert blocks(TRANSLATION, "yaml") == blocks(README, "yaml")
    assert links(TRANSLATION)[1:] == links(README)[1:]  # the first leads to the other language


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md", *ROOT.glob("roles/*/README.md")], ids=name_of)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in links(page):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert {ROOT / path for path, _anchor in links(README)} >= set(ROOT.glob("docs/*.md"))


def examples_succeed(prod, *names):
    prod.tamper(ram_user="200000000000000001")
    tasks = [task for name in names for task in yaml.safe_load(plugin(name).EXAMPLES)]
    kubeconfig = prod.clouds.kubernetes.kubeconfigs(prod.clouds.world.kubernetes_url)["demo"]
    output = play(tasks, vars={"my_machines": prod.kingsoft.joinable[:2], "my_kubeconfig": kubeconfig})
    assert f"ok={len(tasks)} " in output
    assert not WARNING.findall(output)


@pytest.mark.parametrize("module", [module for module in MODULES if module not in READERS])
def test_a_modules_examples_succeed(prod, module):
    examples_succeed(prod, f"modules.{module}")


def test_the_examples_that_only_read_succeed(prod):
    """They share a play, since starting Ansible takes longer than they do."""
    examples_succeed(prod, *(f"modules.{module}" for module in READERS))


def test_the_filters_example_succeeds(prod):
    examples_succeed(prod, "filter.from_ros")


def test_the_inventories_examples_list_their_clouds(prod):
    for name in ("ack", "kce"):
        Path(f"{name}.yml").write_text(plugin(f"inventory.{name}").EXAMPLES)
    output = run("ansible-inventory", "-i", "ack.yml", "-i", "kce.yml", "--graph")
    assert {"@ack:", "@kce:"} <= set(re.findall(r"@\w+:", output))
