PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV := .venv
BIN := $(VENV)/bin
FOLDER ?= examples/corpus
QUERY ?= how sailors found their way at sea
export FOLDER QUERY

.PHONY: chaos check-deploy crash-test demo test lint generate

demo: $(VENV)/installed
	@$(BIN)/python examples/demo.py "$$FOLDER" "$$QUERY"

# More workers than two cores have, since many tests mostly wait for a server.
test: $(VENV)/installed-dev
	$(BIN)/pytest -q --numprocesses=3 --dist=loadfile --no-loadscope-reorder

crash-test: $(VENV)/installed-dev
	OSTRACA_KILLS=200 $(BIN)/pytest -q -s tests/durability/test_crashes.py

# Ten minutes of random faults on each of two clusters. Needs Linux and etcd.
chaos: $(VENV)/installed-dev
	OSTRACA_NO_SKIPS=1 OSTRACA_CHAOS_SECONDS=$${OSTRACA_CHAOS_SECONDS:-600} \
	OSTRACA_CHAOS_SEED=$${OSTRACA_CHAOS_SEED:-$$(date +%s)} \
	$(BIN)/pytest -q -s tests/chaos/test_chaos.py

# Needs root and the tools that docs/deploy.md lists.
check-deploy: $(VENV)/installed-dev
	OSTRACA_NO_SKIPS=1 $(BIN)/pytest -q tests/deploy/check_*.py tests/deploy/test_*.py

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/generate.py --check

generate: $(VENV)/installed-dev
	$(BIN)/python scripts/generate.py

$(VENV)/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear $(VENV)

$(VENV)/installed: pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/installed-dev: pyproject.toml $(VENV)/pyvenv.cfg
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@ $(VENV)/installed
