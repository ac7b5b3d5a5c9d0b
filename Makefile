# Each target does its own set-up. All that it needs is Python 3.11 or later, and for `lint`, npm.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
BIOME := npx --yes @biomejs/biome@2.6.9
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo gallery test coverage lint check docs tagging wheel

demo: $(VENV)/installed
	$(BIN)/python examples/gallery.py demo

# The README's animation and the manual's pictures of the templates.
gallery: $(VENV)/installed
	$(BIN)/python examples/gallery.py demo docs/pictures

test: $(VENV)/installed-dev
	$(PYTEST) $(TESTS)

coverage: $(VENV)/installed-dev
	$(PYTEST) --cov $(TESTS)
	@echo "Coverage counts only what ran inside pytest's own processes, threads included."
	@echo "Commands, servers, workers and media children that the tests start are not counted."

lint: $(VENV)/installed-dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIOME) ci --error-on-warnings

check: lint test

# The command and settings references. A test fails while they are out of date.
docs: $(VENV)/installed
	$(BIN)/python tools/write_reference.py

wheel:
	.ci/wheel

# The models that tag clips. Their tests are skipped until this has run.
tagging: $(VENV)/installed-dev
	$(INSTALL) --editable ".[tagging,voice]"

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[dev]"
	@# It caps httpx and typer below our versions, and works with ours.
	$(INSTALL) --no-deps openapi-python-client
	touch $@ $(VENV)/installed
