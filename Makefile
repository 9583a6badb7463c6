PYTHON ?= python3
BIN := .venv/bin

.PHONY: help setup demo test test-scale lint bench

help:  ## List the targets
	@grep -E '^[a-z-]+:.*##' Makefile | sed -E 's/:.*## /\t/' | expand -t 12

setup: .venv/.installed  ## Make .venv and install fld into it

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -e '.[dev,wsq,joblib,submitit,optuna,tensorboard,mlflow,dashboard]'
	@# A test oracle, whose own pins would downgrade NumPy.
	$(BIN)/python -m pip install --no-deps bob.measure==6.1.1
	touch $@

demo: setup  ## Sweep three poolings on synthetic prints
	$(BIN)/python -m fld.train -m model=effb0_se pool=max,avg,stoch data.train_subjects=40 data.test_subjects=15 split.val_share=0.35

test: setup  ## Run the tests
	$(BIN)/python -m pytest -n 2 --dist loadfile -m 'not scale'

test-scale: setup  ## Test the launchers, DDP and a long sweep
	$(BIN)/python -m pip install -e '.[ray]'
	$(BIN)/python -m pytest -m scale

lint: setup  ## Run ruff and mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy fld

bench: setup  ## Time fld beside stock Lightning; DATA=FOLDER for real prints
	$(BIN)/python -m benchmarks.against_stock $(if $(DATA),--data '$(DATA)') $(ARGS)
