PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip --disable-pip-version-check

.PHONY: docs reference eval live test test-fast lint bench baselines

eval: .venv/.base  ## Run the example suite, with no key
	$(BIN)/goldgate run src/goldgate/examples/stockroom

baselines: .venv/.base  ## Measure the example's committed baseline again
	$(BIN)/goldgate baseline src/goldgate/examples/stockroom

ROUTES ?= openai anthropic
CASES ?= G001,G008,G021,G027,G037
LIVE := .goldgate/live

# A copy without the baseline, which is the stand-in's and would set off paid reruns.
live: .venv/.openai .venv/.anthropic  ## Run some Stockroom cases on a real model: make live MODEL=NAME
	$(if $(MODEL),,$(error Name a model, as in: make live MODEL=llama3.2 ROUTES=openai))
	@rm -rf $(LIVE) && $(BIN)/goldgate init $(LIVE) --example stockroom >/dev/null
	@rm -r $(LIVE)/goldgate.baseline*
	@status=0; for route in $(ROUTES); do \
	  $(BIN)/goldgate run $(LIVE) --only '$(CASES)' --concurrency 1 --set wall_clock=off \
	    --set 'model={"model": "'$$route':$(MODEL)", "temperature": 0, "timeout": 600}' \
	    || status=$$?; \
	done; exit $$status

test: .venv/.dev  ## Run the tests
	$(BIN)/pytest -q -n 2

test-fast: .venv/.dev  ## Run the tests that need no subprocess, browser or model
	$(BIN)/pytest -q -n 2 -m 'not slow'

# Libraries whose pins could clash with ours are tested in environments of their own.
test-%: export DEEPEVAL_TELEMETRY_OPT_OUT = 1
test-%: .venv-%/.ready  ## Run one folder of tests/isolated, as in: make test-bridges
	.venv-$*/bin/pytest -q --confcutdir tests/isolated tests/isolated/$*

test-local: .venv-local/.ready  ## Test the local judge on its real model, which is downloaded once
	.venv-local/bin/pytest -q tests/judges/test_local_model.py

lint: .venv/.dev  ## Check style, types and the layering
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.docs  ## Build the manual as a site in build/site; a broken link fails it
	$(BIN)/zensical build --strict --clean

reference: .venv/.dev  ## Write the parts of the manual that are generated from the code
	$(BIN)/cog -r -P --verbosity=1 -I tools -p 'import reference' docs/reference/*.md

bench: .venv/.bench  ## Time the runner beside pydantic-evals and a bare loop
	$(BIN)/python benchmarks/runner_speed.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) install -q -c constraints.txt -e .
	@$(BIN)/python -m compileall -q src
	@touch $@

.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) install -q -c constraints.txt -e '.[$*]'
	@$(BIN)/python -m compileall -q src
	@touch $@

.venv-local/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-local
	.venv-local/bin/python -m pip --disable-pip-version-check install -q --no-compile \
	  -c constraints.txt -e '.[local]' pytest hypothesis
	@touch $@

.PRECIOUS: .venv-%/.ready
.venv-%/.ready: tests/isolated/%/requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip --disable-pip-version-check install -q --no-compile -r $< -e .
	@touch $@
