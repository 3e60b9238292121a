"""The command behind `make live`, in a process of its own, against the sandbox."""

import re
import sys
from pathlib import Path

from support.collection import ROOT
from support.shell import run


def test_the_documented_settings_go_through_a_whole_run(cloud):
    page = (ROOT / "docs/assumptions.md").read_text(encoding="utf-8")
    Path("live.yml").write_text(re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    output = run(sys.executable, "-m", "tools.live", "--buy=yes", env={"PYTHONPATH": f"{ROOT}:{ROOT / '.build'}"})
    assert output.index("this buys") < output.index("make live CLEAN=") < output.index("create a cluster")
    assert "| confirmed |" in Path("live-report.md").read_text()
    assert (cloud.ack.clusters, len(cloud.ack.released), len(cloud.kingsoft.given_back)) == ({}, 2, 1)
