PYTHON ?= python3
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# The tests start hundreds of commands, which need compiled modules and no pool of threads each.
# They also wait on servers, so a third process keeps two cores busy.
PYTEST = PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3 --dist loadfile

.PHONY: demo test test-slow lint

demo: .venv/has-product
	$(BIN)/labelhub demo $(if $(PORT),--port $(PORT))

test: .venv/has-tests
	$(PYTEST) -m "not slow" $(TESTS)

test-slow: .venv/has-tests
	$(PYTEST) -m slow $(TESTS)

lint: .venv/has-linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-product: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/has-tests: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test]"
	touch $@

.venv/has-linters: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[test,lint]"
	touch $@
