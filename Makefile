PYTHON ?= python3
BIN := .venv/bin
# Tests often wait for a browser or a lock, so three at a time keep two cores busy.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 3 --dist loadfile --no-loadscope-reorder
# The folder that holds the corpora that docs/architecture.md lists. Without it, what needs them is skipped.
PATSTORE_DATA ?=
export PATSTORE_DATA
# Packages are installed uncompiled, which is faster as long as Python may keep what it compiles.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-all lint bench quality quality-pieces quality-repertoires grouping-weights model

demo: .venv/installed
	$(BIN)/patstore demo

test: .venv/installed-dev
	$(PYTEST) -m "not thorough"

test-all: .venv/installed-dev
	$(PYTEST)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.speed $(ONLY)

quality: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.quality_motifs $(ONLY)
	$(if $(ONLY),,$(MAKE) quality-pieces quality-repertoires)

quality-pieces: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.quality_pieces $(ONLY)

quality-repertoires: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.quality_repertoires $(ONLY)

# Fit the whole-song alignment's weights, and print them with their scores. It changes no file.
grouping-weights: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks.fit_grouping

# Rebuild the bundled model: `make model MTC_ANN=folder-or-archive BPS_MOTIF=folder-or-archive`.
MTC_ANN ?= $(PATSTORE_DATA)/mtc-ann
BPS_MOTIF ?= $(PATSTORE_DATA)/bps-motif
model: .venv/installed
	$(BIN)/python -m patstore.stages.train.bundle "$(MTC_ANN)" "$(BPS_MOTIF)"

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile torch==2.13.0
	$(BIN)/pip install --quiet --no-compile -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --no-compile -e ".[dev]"
	touch $@
