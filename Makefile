# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN = .venv/bin
# Where the quick tests run. In .venv-lowest each dependency is at its lower bound.
QUICK_IN ?= .venv

.PHONY: run test lint benchmark

run: .venv/.run
	$(BIN)/streamlit run app.py

# Two versions of numba would overwrite each other's compiled code.
test: .venv/.dev $(QUICK_IN)/.dev
	NUMBA_CACHE_DIR=$(CURDIR)/$(QUICK_IN)/numba $(QUICK_IN)/bin/pytest -m "not slow" \
		--numprocesses logical --maxprocesses 4 --dist worksteal
	$(BIN)/pytest -m slow --numprocesses 2 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=pages $(BIN)/lint-imports --no-cache --no-logo

benchmark: .venv/.dev
	$(BIN)/python -m benchmarks

.venv/.run: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --editable ".[dask,dev]"
	touch $@ .venv/.run

.venv-lowest/.dev: .venv/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) --compile-bytecode \
		--resolution lowest-direct --editable ".[dask,dev]"
	touch $@
