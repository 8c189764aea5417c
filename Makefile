PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo demo-label-studio test lint

demo: .venv/installed
	$(BIN)/aggregation-hub aggregate examples/demo/export.json --out out

demo-label-studio: .venv/installed
	$(BIN)/python -m examples.label_studio.demo

test: .venv/developing
	$(BIN)/pytest --numprocesses=2 --dist=loadgroup

lint: .venv/developing
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet 'pip>=25.1'
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/developing: .venv/installed
	$(BIN)/pip install --quiet --group dev
	touch $@
