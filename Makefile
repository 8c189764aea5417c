PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo demo-label-studio docs test test-quick test-environments lint

demo: .venv/installed
	$(BIN)/aggregation-hub demo --out out

demo-label-studio: .venv/installed
	$(BIN)/python -m examples.label_studio.demo $(if $(PORT),--port $(PORT))

docs: .venv/developing
	$(BIN)/mkdocs build --strict

test: .venv/developing
	$(BIN)/pytest --numprocesses=2 --dist=loadgroup

test-quick: .venv/developing
	$(BIN)/pytest @tests/quick.args

test-environments: .venv/developing
	.ci/quick-tests-in lowest
	.ci/quick-tests-in newest
	.ci/quick-tests-in label-studio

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
