"""`make mutation`: how many of mutmut's mutants the tests kill. It fails if that is below 90% in a set.

The mutants are made in a copy of the collection, and `mutation_judge` tries them. Survivors go to a file there.
"""

from __future__ import annotations

import argparse
import fnmatch
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from mutmut.mutation.file_mutation import mutate_file_contents

from .mutation_judge import Choice, Judge, Verdict

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "plugins/module_utils"
COPY = ROOT / ".build/mutation"
PACKAGE = "ansible_collections.cncloud.k8s.plugins.module_utils"
LEAST_KILLED = 0.9
# Each has patterns of modules, with a pattern of their functions.
SETS = {
    "guards": {
        **dict.fromkeys(("_core.engine.review.gate", "_core.engine.fates", "_nodes.roll*", "_nodes.health"), "*"),
        "_[ak]*driver*": "check_*",
    },
    "planners": dict.fromkeys(("_[ak]*plan", "_[ak]*.rules", "_kce.group.moves", "_core.engine.draft"), "*"),
    "engine": dict.fromkeys(("_core.engine.executor", "_core.engine.store", "_kce.order_journal"), "*"),
}
SAMPLES = {"planners": 18}  # one mutant in so many is tried, as there are over 9,000
JUDGES = ("tests/unit", "tests/kubernetes")
# These are slow, or run none of the code above.
NO_JUDGES = (
    *("*campaign*", "*odd_replies*", "*contract*", "*/test_live.py", "*/test_fleet*", "*/test_call_counts.py"),
    *("*/test_approval_binds.py", "*/test_limits_and_cost.py", "*/test_preflight_checks.py", "*/test_unquoted*"),
    *("*/unit/sandbox", "*/test_ros*", "*/test_transport.py", "*credentials*", "*/test_input.py"),
    *(
        "*/test_export.py",
        "*/test_objections.py",
        "*/test_doctor.py",
        "*/test_with_ansible.py",
        "*/kubernetes/test_kube*",
    ),
)
SETTINGS = """
[tool.mutmut]
source_paths = ["."]
# Each text is already mutated once, by being wrapped.
disable_mutation_types = ["string.lower", "string.upper"]
"""


def mutated_copy(sets: list[str]) -> dict[str, tuple[str, str]]:
    """Gives the set and the pattern of functions for each module. A file that has not changed is not mutated again."""
    plugins = COPY / "ansible_collections/cncloud/k8s/plugins"
    shutil.copytree(ROOT / "plugins", plugins, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)
    for name in ("galaxy.yml", "meta", "playbooks", "roles"):
        if not (plugins.parent / name).is_symlink():
            (plugins.parent / name).symlink_to(ROOT / name)
    (COPY / "pyproject.toml").write_text(SETTINGS)
    os.chdir(COPY)
    modules = {}
    for path in sorted(SOURCE.rglob("[!_]*.py")):
        module = ".".join(path.relative_to(SOURCE).with_suffix("").parts)
        for name in sets:
            for pattern in filter(lambda each: fnmatch.fnmatchcase(module, each), SETS[name]):
                modules[f"{PACKAGE}.{module}"] = name, SETS[name][pattern]
        if f"{PACKAGE}.{module}" in modules:
            source, original, mutated = path.read_text(), COPY / f"{module}.original", COPY / f"{module}.mutated"
            if not original.exists() or original.read_text() != source:
                mutated.write_text(mutate_file_contents(str(path), source).code)
                original.write_text(source)
            shutil.copy2(mutated, plugins / "module_utils" / path.relative_to(SOURCE))
    os.chdir(ROOT)
    return modules


def report(name: str, verdicts: list[Verdict]) -> bool:
    """Whether enough were killed."""
    total, killed = Counter(each.module for each in verdicts), Counter(each.module for each in verdicts if each.killer)
    for module in sorted(total):
        print(f"{killed[module]:5} of {total[module]:5}  {module.removeprefix(f'{PACKAGE}.')}")
    survivors = COPY / f"{name}-survivors.txt"
    survivors.write_text("".join(f"{each.mutant}\n" for each in verdicts if not each.killer))
    share, in_sandbox = killed.total() / total.total(), sum(each.in_sandbox for each in verdicts)
    print(f"{name}: {killed.total()} of {total.total()} killed ({share:.1%}), {in_sandbox} against the sandbox.")
    print(f"The others are in {survivors}.\n")
    return share >= LEAST_KILLED


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS), help=f"of {', '.join(SETS)}; all by default")
    parser.add_argument("--resume", action="store_true", help="keep the kills of the last run of these sets")
    parser.add_argument("--seconds", type=float, default=4, help="of tests, after which a mutant has survived")
    parser.add_argument("--every", type=int, metavar="N", help="try a fixed sample of one mutant in N")
    parser.add_argument("--offset", type=int, default=1, help="which of those N samples")
    arguments = parser.parse_args()
    modules = mutated_copy(arguments.sets)
    if not arguments.resume:
        (COPY / "memory.json").unlink(missing_ok=True)
    chosen = {
        module: Choice(functions, arguments.every or SAMPLES.get(name, 1), arguments.offset)
        for module, (name, functions) in modules.items()
    }
    judge = Judge(chosen, COPY / "memory.json", arguments.seconds)
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    options = ["-q", "-o", f"pythonpath={COPY} tests .", "-o", "tmp_path_retention_policy=failed", "--assert=plain"]
    options += ["-p", "no:cacheprovider", "--no-summary", *(f"--ignore-glob={pattern}" for pattern in NO_JUDGES)]
    if pytest.main([*options, *JUDGES], plugins=[judge]):
        return 1
    by_set = {name: [each for each in judge.verdicts if modules[each.module][0] == name] for name in arguments.sets}
    passed = [report(name, verdicts) for name, verdicts in by_set.items() if verdicts]
    for test in sorted(judge.red):
        print(f"No judge, as it fails without a mutant: {test}")
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
