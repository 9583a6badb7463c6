PYTHON ?= python3
BIN := .venv/bin
EXTRAS := wsq,joblib,submitit,optuna,tensorboard,mlflow,dashboard

.PHONY: help setup demo test test-scale test-lowest lint bench

help:  ## List the targets
	@grep -E '^[a-z-]+:.*##' Makefile | sed -E 's/:.*## /\t/' | expand -t 12

setup: .venv/.installed  ## Make .venv and install fld into it

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e '.[dev,$(EXTRAS)]'
	@# A test oracle, whose own pins would downgrade NumPy.
	$(BIN)/python -m pip install --no-deps bob.measure==6.1.1
	touch $@

demo: setup  ## Sweep three poolings on synthetic prints
	$(BIN)/python -m fld.train -m model=effb0_se pool=max,avg,stoch data.train_subjects=40 data.test_subjects=15 split.val_share=0.35

test: setup  ## Run the tests
	$(BIN)/python -m pytest -n 2 --dist loadfile -m 'not scale'

test-scale: setup  ## The slower tests: launchers, DDP, a second device, a browser
	$(BIN)/python -m pip install -e '.[ray]'
	$(BIN)/python -m pytest -m scale

test-lowest:  ## Run the tests at the lowest versions that pyproject.toml allows; needs uv
	uv venv --clear --python 3.11 .venv-lowest
	uv pip install --python .venv-lowest --resolution lowest-direct -e '.[$(EXTRAS)]'
	uv pip install --python .venv-lowest -e '.[dev]'
	uv pip install --python .venv-lowest --no-deps bob.measure==6.1.1
	.venv-lowest/bin/python -m pytest -n 2 --dist loadfile -m 'not scale'

lint: setup  ## Run ruff and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy fld

bench: setup  ## Time fld beside stock Lightning; DATA=FOLDER for real prints
	$(BIN)/python -m benchmarks.against_stock $(if $(DATA),--data '$(DATA)') $(ARGS)
