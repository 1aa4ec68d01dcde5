PYTHON ?= python3
VENV ?= .venv
REPO ?= .
OUT ?= artifacts
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
CLIENTS := $(VENV)/clients

# Recipes read these from the environment, so that spaces and quotes in them stay text.
export REPO OUT BASE REVIEWER PEER

.PHONY: help review demo setup test test-clients clients lint bench eval reference clean

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1|/p' Makefile | awk -F'|' '{printf "  make %-13s %s\n", $$1, $$2}'

review: setup ## Review a change: REPO=path [BASE=rev] [REVIEWER=name] [OUT=dir] [ARGS=flags]
	@$(BIN)/bug-hunter review --repo "$$REPO" --out-dir "$$OUT" \
		$(if $(BASE),--base "$$BASE") $(if $(REVIEWER),--reviewer "$$REVIEWER") $(ARGS)

demo: setup ## Review throwaway repositories with real bugs, and prove and fix one; no key is needed
	@$(BIN)/python scripts/demo.py

setup: $(VENV)/.runtime ## Install into .venv; the other targets do this for you

test: $(VENV)/.dev ## Run the tests
	$(BIN)/python -m pytest -q -n auto --dist worksteal -m "not clients"

test-clients: $(VENV)/.dev clients ## Run the slower tests that drive real outside programs
	PATH="$(abspath $(CLIENTS))/bin:$(abspath $(CLIENTS))/node_modules/.bin:$$PATH" \
		$(BIN)/python -m pytest -q -m clients

clients: $(VENV)/.dev ## Install those programs into .venv/clients
	tests/install_clients.sh $(BIN)/python $(CLIENTS)

lint: $(VENV)/.dev ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: setup ## Time the pipeline: [PEER='python3 path/to/run_pipeline.py']
	$(BIN)/python benchmarks/pipeline_speed.py $(if $(PEER),--peer "$$PEER")

eval: setup ## Measure a model back end on real bugs: REVIEWER=name [ARGS=flags]
	$(BIN)/python benchmarks/review_eval.py --reviewer "$$REVIEWER" $(ARGS)

reference: setup ## Write references/REFERENCE.md from the code
	$(BIN)/python -m bug_hunter.cli.reference

clean: ## Remove the virtual environment
	rm -rf $(VENV)

$(VENV)/.created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"bug-hunter needs Python 3.11 or later: make PYTHON=python3.12")'
	@echo "Setting up $(VENV) (once; it takes up to a minute)" >&2
	@$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/.runtime: pyproject.toml $(VENV)/.created
	@PYTHONPATH=scripts $(BIN)/python -m bug_hunter.core.installing >&2
	@$(BIN)/python -m compileall -q scripts/bug_hunter >&2
	@touch $@

$(VENV)/.dev: $(VENV)/.runtime
	@$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]' >&2
	@touch $@
