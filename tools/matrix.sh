#!/usr/bin/env bash
# Runs the tests on the oldest and the newest supported ansible-core, each in its own virtual environment.
set -euo pipefail
cd "$(dirname "$0")/.."

# The first of these versions that pyenv or the PATH has.
find_python() {
  local version candidate
  for version in "$@"; do
    for candidate in "$(pyenv root 2>/dev/null)"/versions/"$version".*/bin/python "python$version"; do
      if "$candidate" -c "" 2>/dev/null; then
        echo "$candidate"
        return
      fi
    done
  done
  echo "make matrix needs one of these Python versions: $*" >&2
  return 1
}

run_on() {
  local core=$1 venv=.venv-$1 python
  shift
  python=$(find_python "$@")
  [ -d "$venv" ] || "$python" -m venv "$venv"
  "$venv/bin/python" -m pip install -q --no-compile -r tests/requirements/tests.in "ansible-core~=$core.0"
  "$venv/bin/ansible" --version | grep -E "core |python version"
  "$venv/bin/pytest" -q -n 2 --dist worksteal -m "not tooling"
}

run_on 2.16 3.10 3.11
run_on 2.22 3.13 3.14
