PYTHON ?= python3
BIN := .venv/bin
# Tests run side by side, where numpy's idle threads would only spin.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

.PHONY: demo demo-label-studio docs test test-quick test-environments lint

demo: .venv/installed
	$(BIN)/aggregation-hub demo --out out

demo-label-studio: .venv/installed
	$(BIN)/python -m examples.label_studio.demo $(if $(PORT),--port $(PORT))

docs: .venv/developing
	$(BIN)/mkdocs build --strict

test: .venv/developing
	$(ONE_THREAD) $(BIN)/pytest --numprocesses=2 --dist=loadgroup

test-quick: .venv/developing
	$(ONE_THREAD) $(BIN)/pytest @tests/quick.args

test-environments: .venv/developing
	$(ONE_THREAD) .ci/quick-tests-in lowest
	$(ONE_THREAD) .ci/quick-tests-in newest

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
