"""The Molecule scenarios, and the example of a user's own."""

import pytest

from support.collection import ROOT
from support.shell import run

SCENARIOS = sorted(path.parent.name for path in ROOT.glob("extensions/molecule/*/molecule.yml"))


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(name):
    assert "failed=0" in run("molecule", "test", "--scenario-name", name, cwd=ROOT)


def test_a_users_own_scenario():
    assert "failed=0" in run("molecule", "test", cwd=ROOT / "docs/examples/my_platform")
