# Each target sets up what it needs in .venv.
PYTHON ?= python3
BIN = .venv/bin
LOWEST = .venv-lowest
QUICK = -m "not slow" --numprocesses logical --maxprocesses 4

.PHONY: run test test-lowest lint benchmark

run: .venv/.run
	$(BIN)/streamlit run app.py

test: .venv/.dev
	$(BIN)/pytest $(QUICK)
	$(BIN)/pytest -m slow

# Two versions of numba would overwrite each other's compiled code.
test-lowest: $(LOWEST)/.dev
	NUMBA_CACHE_DIR=$(CURDIR)/$(LOWEST)/numba $(LOWEST)/bin/pytest $(QUICK)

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

.venv/.dev: .venv/.run
	$(BIN)/pip install --quiet --editable ".[dask,dev]"
	touch $@

$(LOWEST)/.dev: .venv/.dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --compile-bytecode \
		--resolution lowest-direct --editable ".[dask,dev]"
	touch $@
