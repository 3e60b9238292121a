# Every target sets up what it needs. PYTHON must be 3.10 or newer.
PYTHON ?= python3
VENV := .venv
COLLECTION := .build/ansible_collections/cncloud/k8s
PINS := tests/requirements/dev.txt

export PATH := $(CURDIR)/$(VENV)/bin:$(PATH)
export ANSIBLE_COLLECTIONS_PATH := $(CURDIR)/.build
export ANSIBLE_CONFIG := $(CURDIR)/ansible.cfg
export ALIBABA_CLOUD_ECS_METADATA_DISABLED := true
# Only what is imported gets compiled, and only once: see --no-compile below.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo live test lint pytest molecule kubernetes campaign mutation bench matrix generate pins dist setup links clean

demo: $(VENV)/.run links
	$(VENV)/bin/ansible-playbook cncloud.k8s.demo </dev/null

# Side by side, since Molecule and the API server often wait. Each part's output is printed when it ends.
test:
	@$(MAKE) --no-print-directory -k -j 4 $(if $(filter output-sync,$(.FEATURES)),-O) pytest molecule kubernetes lint

lint: setup
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	PYTHONPATH=.build $(VENV)/bin/lint-imports --no-cache
	PYTHONPATH=.build $(VENV)/bin/python -m tools.layers
	$(VENV)/bin/ansible-lint </dev/null

# The slow files go first, so that both workers end together. Each file stays on one, with its fixtures.
pytest: setup $(VENV)/.collections
	$(VENV)/bin/pytest -q -n 2 --dist loadfile --no-loadscope-reorder tests/integration tests/unit </dev/null

molecule: setup
	$(VENV)/bin/pytest -q -n 2 tests/scenarios </dev/null

# Without micromamba, the tests against a real API server are listed as skipped, and those against the sandbox run.
kubernetes: setup $(VENV)/.kubernetes $(VENV)/.kubelet $(VENV)/.collections
	$(VENV)/bin/pytest -q -rs tests/kubernetes </dev/null

campaign: setup
	CAMPAIGN_SEQUENCES=1000 $(VENV)/bin/pytest -q -n 2 tests/unit/test_*campaign.py

mutation: setup
	$(VENV)/bin/python -m tools.mutation </dev/null

# Set here, so that only the command line can change them: the environment gives no consent.
SETTINGS := live.yml
REPORT := live-report.md
BUY :=
CLEAN :=
live: $(VENV)/.run links
	PYTHONPATH=.build $(VENV)/bin/python -u -m tools.live --settings="$(SETTINGS)" --report="$(REPORT)" \
		--buy="$(BUY)" --clean="$(CLEAN)"

bench: setup
	PYTHONPATH=$(CURDIR):$(CURDIR)/tests:$(CURDIR)/.build $(VENV)/bin/python -m benchmarks.bench $(PARTS) </dev/null

matrix: links
	tools/matrix.sh </dev/null

generate: setup
	PYTHONPATH=.build $(VENV)/bin/python -m tools.generate

pins: setup
	$(VENV)/bin/uv pip compile -q --universal --python-version 3.10 --no-header --no-annotate $(PINS:.txt=.in) -o $(PINS)

dist: $(VENV)/.run
	$(VENV)/bin/ansible-galaxy collection build --force --output-path dist </dev/null

setup: $(VENV)/.dev links

# Ansible finds a collection only under this path. Linking the parts, and not the clone, avoids a loop.
links:
	@[ -L $(COLLECTION)/plugins ] || rm -rf $(COLLECTION)
	@mkdir -p $(COLLECTION)
	@for part in galaxy.yml meta playbooks plugins roles; do ln -sfn ../../../../$$part $(COLLECTION)/$$part; done

$(VENV)/pyvenv.cfg:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: requirements.txt $(PINS) | $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install -q --no-compile -c $(PINS) -r requirements.txt ansible-core
	@touch $@

$(VENV)/.dev: $(PINS) | $(VENV)/pyvenv.cfg
	$(VENV)/bin/python -m pip install -q --no-compile -r $(PINS)
	@touch $@

# awx.awx and kubernetes.core, for the tests. Later releases of the package no longer hold the first.
$(VENV)/.collections: | $(VENV)/.dev
	$(VENV)/bin/python -m pip download -q --no-deps --python-version 3.11 -d $(VENV)/wheels ansible==12.3.0
	@touch $@

$(VENV)/.kubernetes: | $(VENV)/pyvenv.cfg
ifeq ($(shell command -v micromamba),)
	@echo "Install micromamba to test against a real Kubernetes API server. It fetches kubernetes-server, etcd and Helm."
else
	micromamba create -q -y -p "$(CURDIR)/$(VENV)/kubernetes" --override-channels -c conda-forge kubernetes-server=1.34 etcd kubernetes-helm=3
	@touch $@
endif

# The one minor that ACK creates and conda-forge has. The tests only let it validate a configuration.
$(VENV)/.kubelet: | $(VENV)/.kubernetes
ifneq ($(shell command -v micromamba),)
	micromamba create -q -y -p "$(CURDIR)/$(VENV)/kubelet" --override-channels -c conda-forge kubernetes-node=1.34
	@touch $@
endif

clean:
	rm -rf .venv* .build .ansible dist
