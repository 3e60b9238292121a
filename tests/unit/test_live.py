"""`make live`, against the sandbox. That is the only place where it has been run."""

import json
import os
import re
import signal
from pathlib import Path
from unittest import mock

import pytest
import yaml

from support.collection import ROOT
from support.shell import run
from tools.live import command
from tools.live.report import assumptions
from tools.live.trial import shape_of

PAGE = (ROOT / "docs/assumptions.md").read_text(encoding="utf-8")
SETTINGS = re.search(r"```yaml\n(.*?)```", PAGE, re.S)[1]


@pytest.fixture
def rig(new_rig):
    Path("live.yml").write_text(SETTINGS)
    return new_rig()


def only(cloud):
    Path("live.yml").write_text(yaml.safe_dump({cloud: yaml.safe_load(SETTINGS)[cloud]}))


def verdicts():
    return dict(re.findall(r"^\| (.*?) \| (confirmed|refuted|untried) \|", Path("live-report.md").read_text(), re.M))


def verdict(words):
    (found,) = (each for line, each in verdicts().items() if words in line)
    return found


def writes(rig):
    return [call.action for call in rig.clouds.calls if call.is_write]


def assert_nothing_is_left(rig):
    rig.wait()
    assert (rig.ack.clusters, rig.ack.retained) == ({}, [])
    assert set(rig.kingsoft.bought) == set(rig.kingsoft.given_back)


def test_without_consent_it_only_says_what_it_would_buy(rig, capsys):
    assert command.main([]) == 0
    said = capsys.readouterr().out
    assert all(words in said for words in ("1 ACK cluster", "ecs.g7.xlarge", "1 bare-metal machine", "BUY=yes"))
    assert (writes(rig), Path("live-report.md").exists()) == ([], False)


@pytest.mark.parametrize(("words", "given"), [((), '--buy=""'), (("BUY=yes",), '--buy="yes"')])
def test_the_environment_gives_no_consent(words, given):
    assert given in run("make", "--dry-run", "live", *words, cwd=ROOT, env={"BUY": "yes", "MAKEFLAGS": None})


def test_a_whole_run_buys_one_machine_on_each_cloud_and_reports_no_id(rig):
    replies = []
    rig.clouds.distort = lambda _action, reply: replies.append(reply) or reply
    assert command.main(["--buy=yes"]) == 0
    assert_nothing_is_left(rig)
    assert (len(rig.ack.released), len(rig.kingsoft.bought)) == (2, 1)
    report = Path("live-report.md").read_text()
    assert report.count("say nothing of the real cloud") == 2
    assert list(verdicts()) == [line for lines in assumptions(PAGE).values() for line in lines]
    assert "refuted" not in verdicts().values()
    for words in ("A node's `InstanceId`", "A released machine", "`nodeLabels`", "A deployed policy", "Revoking one"):
        assert verdict(words) == "confirmed"
    for words in ("A new tag is listed", "A tag that is attached", "`ReserveSubnetId`", "epc reports a machine's"):
        assert verdict(words) == "confirmed"
    assert rig.kingsoft.tags == []
    for words in ("A precheck ends", "`ReInstall=false`", "`Running` is success", "`master_url`"):
        assert verdict(words) == "untried"
    assert '"cluster_id": "text"' in report
    ids = set(re.findall(r'": "([\w-]*\d[\w-]{6,})"', json.dumps(replies)))
    keys = [os.environ[name] for name in ("ALIBABA_CLOUD_ACCESS_KEY_ID", "ALIBABA_CLOUD_ACCESS_KEY_SECRET")]
    assert len(ids) > 20
    assert not [each for each in (*ids, *keys, "vpc-1", "200000000000000001", "cncloud-live-") if each in report]


@pytest.mark.parametrize(
    ("cloud", "setting", "value", "words"),
    [
        ("alibaba", "pool_versions", False, "A pool's version"),
        ("alibaba", "one_preset_role", True, "two preset roles"),
        ("kingsoft", "deleted_machines", "kept", "A released machine"),
    ],
)
def test_what_a_cloud_does_otherwise_is_refuted(rig, cloud, setting, value, words):
    only(cloud)
    setattr(rig.settings, setting, value)
    command.main(["--buy=yes"])
    assert [line for line, each in verdicts().items() if each == "refuted" and words not in line] == []
    assert verdict(words) == "refuted"
    assert_nothing_is_left(rig)


@pytest.mark.parametrize(
    ("cloud", "fault", "action"),
    [
        ("alibaba", "task_failed", "CreateCluster"),
        ("alibaba", "node_failed", "CreateClusterNodePool"),
        ("alibaba", "denied", "DeleteCluster"),
        ("kingsoft", "node_failed", "AddEpcNodes"),
    ],
)
def test_it_cleans_up_after_a_failure(rig, cloud, fault, action):
    only(cloud)
    rig.inject(fault, action)
    assert command.main(["--buy=yes"]) == 1
    assert "| failed: " in Path("live-report.md").read_text()
    assert_nothing_is_left(rig)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_it_cleans_up_when_it_is_interrupted_again_and_again(rig, ending):
    rig.clouds.observe = lambda: "CreateClusterNodePool" in writes(rig) and signal.raise_signal(ending)
    assert command.main(["--buy=yes"]) == 1
    assert ("interrupted" in Path("live-report.md").read_text(), "AddEpcNodes" in writes(rig)) == (True, False)
    assert_nothing_is_left(rig)


def test_it_cleans_up_when_nobody_reads_its_output(rig, monkeypatch):
    only("kingsoft")
    monkeypatch.setattr("builtins.print", mock.Mock(side_effect=BrokenPipeError))
    assert (command.main(["--buy=yes"]), len(rig.kingsoft.bought)) == (0, 1)
    assert_nothing_is_left(rig)


@pytest.mark.parametrize(
    ("cloud", "actions"), [("alibaba", ["DeleteCluster"]), ("kingsoft", ["DeleteNode", "DeleteEpc"])]
)
def test_what_cannot_be_cleaned_up_is_named_and_can_be_cleaned_later(rig, capsys, cloud, actions):
    only(cloud)
    for each in actions:
        rig.inject("denied", each, count=0)
    assert command.main(["--buy=yes"]) == 1
    assert "may go on billing" in Path("live-report.md").read_text()
    name = re.search(r"NOT CLEANED UP: (\S+)", capsys.readouterr().out)[1]
    rig.heal()
    assert command.main([f"--clean={name}"]) == 0
    assert_nothing_is_left(rig)


@pytest.mark.parametrize(("cloud", "action"), [("alibaba", "CreateCluster"), ("kingsoft", "AddEpcNodes")])
def test_a_purchase_of_unknown_outcome_is_not_called_clean(rig, capsys, cloud, action):
    only(cloud)
    rig.inject("error_before", action, count=0)
    assert command.main(["--buy=yes"]) == 1
    assert "NOT CLEANED UP" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("settings", "words", "saying"),
    [
        (SETTINGS, ["--clean=prod"], "is not the name of a run"),
        (SETTINGS, ["--report=no/folder.md"], "cannot be written"),
        (SETTINGS, ["--settings=other.yml"], "No such file"),
        (SETTINGS + "  count: 5\n", [], "Unsupported parameters: kingsoft.count"),
        (SETTINGS.replace("cluster: demo", "cluster: other"), [], "The preview for Kingsoft failed"),
        ("", [], "must have a section"),
    ],
)
def test_bad_input_buys_nothing_on_either_cloud(rig, capsys, settings, words, saying):
    Path("live.yml").write_text(settings)
    assert command.main(["--buy=yes", *words]) == 2
    assert (saying in capsys.readouterr().err, writes(rig)) == (True, [])


def test_each_finding_is_about_one_line_of_the_page():
    for cloud in ("Alibaba", "Kingsoft"):
        lines = [line for heading, each in assumptions(PAGE).items() if cloud in heading for line in each]
        phrases = set(re.findall(r'self\.find\("(.*?)",', (ROOT / f"tools/live/{cloud.lower()}.py").read_text()))
        assert {phrase: sum(phrase in line for line in lines) for phrase in phrases} == dict.fromkeys(phrases, 1)


def test_a_new_line_or_table_on_the_page_is_listed():
    more = "\n## Elsewhere\n\n| We assume | If not |\n|:--|--|\n| `a \\| b` ✓ | c |\n\n"
    more += "| Other | Table |\n|--|--|\n| x | y |\n"
    assert assumptions(PAGE + more) == assumptions(PAGE) | {"Elsewhere": ["`a \\| b`"]}


def test_a_shape_keeps_no_value_and_no_key_that_is_an_id():
    first = shape_of({"i-2ze1": {"ip": "10.0.0.1"}, "items": [{"n": 1}, {"n": None, "on": True}], "none": []})
    assert first == {"*": {"ip": "text"}, "items": [{"n": "null or number", "on": "flag"}], "none": []}
    assert shape_of({"items": None, "none": ["x"]}, first) == first | {"none": ["text"]}
