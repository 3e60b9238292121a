"""The manual and the plugins' examples, run as written."""

import json
import re
from pathlib import Path

import pytest
import yaml

from support.collection import MODULES, ROOT, plugin
from support.metal import forgetful, in_cluster
from support.shell import play, run

README, TRANSLATION = ROOT / "README.md", ROOT / "README.zh-CN.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
BARE_METAL = ROOT / "docs/bare-metal.md"
READERS = [module for module in MODULES if module.endswith(("_info", "_doctor"))]
CHANGED = re.compile(r"changed=[1-9]|\| CHANGED")
NOT_RERUN = re.compile(r"^! |--check|plan_out=|# .* on every run")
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
    sourced = ""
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
        yield command, output


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page) and page != BARE_METAL], ids=name_of)
def test_a_pages_commands_succeed_with_no_warning_and_change_nothing_twice(prod, server, page):
    for name in ("host-1", "host-2"):
        prod.kingsoft.hosts[name] = prod.kingsoft.new_host(name, {}) | {"HostId": name}
    Path("demo.kubeconfig").write_text(yaml.safe_dump(server.kubeconfigs["demo"]))
    assert list(run_page(page))


def test_the_story_of_adopted_bare_metal_holds_with_a_new_state_folder_at_each_step(cloud, server):
    """The page's sandbox is this test's own, so that its records judge each step."""
    Path("rehearsal").mkdir()
    Path("rehearsal/sandbox.json").write_text(json.dumps({"token": server.token, "env": server.env}))
    kingsoft, said, held = cloud.kingsoft, {}, {}
    fresh = 'export CNCLOUD_STATE_DIR="$(mktemp -d "$PWD/state-XXXXXX")"\n'
    for command, output in run_page(BARE_METAL, fresh):
        said[command], held[command] = output, (in_cluster(cloud), sorted(kingsoft.reinstalled))
        if "would take gpu-5" in command:
            break  # the next one stops the sandbox

    def step(words):
        return [command for command in said if words in command]

    (first_check, *_runs), (expiring, broken), (swap,) = map(step, ("k8s.epc -e", "k8s.status", "nodes=gpu-5"))
    eight = [f"gpu-{number}" for number in range(1, 9)]
    swapped = [*eight[:4], *eight[5:], "gpu-9"]
    assert held[first_check] == held[broken] == (eight, [])
    assert re.search("gpu-3.* will not renew", said[expiring])
    assert "will not renew" not in said[broken]
    assert f"Run: {swap}" in said[broken].replace(f"{Path.cwd()}/", "")
    assert re.search("gpu-5.*gpu_missing", said[step("health_info")[0]])
    assert held[swap] == (swapped, ["gpu-9"])
    assert held[step("epc_roll ")[0]] == (swapped, [*swapped, "gpu-9"])

    groups = yaml.safe_load(Path("metal.yml").read_text())["epc_node_groups"]
    forgetful(cloud).changed("kce_epc_node_swap", cluster="demo", node_groups=groups, nodes=["gpu-1"], drain=False)
    assert in_cluster(cloud) == [*eight[1:], "gpu-9"]
    assert {kingsoft.hosts[each]["GpuImageDriverId"] for each in in_cluster(cloud)} == {"12.4_550.54.15"}
    assert (kingsoft.bought, kingsoft.given_back) == ([], [])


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
