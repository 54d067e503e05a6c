# `make demo` and `make test` need only Python 3.11 or later. They install into .venv.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test pins lint wheel benchmark screenshot

demo: $(VENV)/.app
	$(BIN)/lessonlab demo

test: $(VENV)/.tests
	$(BIN)/pytest -q -n auto

# Rewrites tests/pins, the stored JSON of every command on the demo. Read the diff afterwards.
pins: $(VENV)/.tests
	rm -f tests/pins/*.json
	REWRITE_PINS=1 $(BIN)/pytest -q tests/cli/test_pins.py

lint: $(VENV)/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: $(VENV)/.app
	$(BIN)/python scripts/check_wheel.py

benchmark: $(VENV)/.tests
	$(BIN)/python -m benchmarks $(ARGS)

screenshot: $(VENV)/.app
	$(BIN)/python scripts/screenshot.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.app: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/.tests: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[test,lint]'
	touch $@ $(VENV)/.app
