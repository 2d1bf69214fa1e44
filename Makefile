PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO := build/demo

.PHONY: demo test floors lint peers clean

demo: $(VENV)/.core
	rm -rf $(DEMO)
	$(BIN)/graphzoom example $(DEMO)
	$(BIN)/graphzoom embed $(DEMO)/edges.csv --features $(DEMO)/features.csv -o $(DEMO)/vectors.parquet --save-model $(DEMO)/model.npz
	$(BIN)/graphzoom evaluate $(DEMO)/vectors.parquet --labels $(DEMO)/labels.csv
	$(BIN)/graphzoom classify $(DEMO)/edges.csv --features $(DEMO)/features.csv --labels $(DEMO)/known.csv -o $(DEMO)/classes.csv
	$(BIN)/graphzoom regress $(DEMO)/edges.csv --features $(DEMO)/features.csv --targets $(DEMO)/downloads.csv -o $(DEMO)/expected.csv
	$(BIN)/graphzoom recommend $(DEMO)/edges.csv --node paper-207 -k 3
	$(BIN)/graphzoom update $(DEMO)/model.npz $(DEMO)/edges-tomorrow.csv --features $(DEMO)/features-tomorrow.csv -o $(DEMO)/tomorrow.parquet

test: $(VENV)/.dev
	$(BIN)/python -m pytest

# The tests again, with the oldest release of each library that pyproject.toml allows.
floors:
	$(PYTHON) -m venv --clear build/floors
	$(PYTHON) scripts/floors.py > build/floors/constraints.txt
	build/floors/bin/python -m pip install --quiet --constraint build/floors/constraints.txt --editable '.[dev]'
	build/floors/bin/python -m pytest

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

peers: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet --no-deps -r scripts/bench/peers.txt

# Also drops numba's compiled kernels.
clean:
	rm -rf build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache .import_linter_cache
	find graphzoom embedders classifiers tests scripts -name __pycache__ -prune -exec rm -rf {} +

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.core
