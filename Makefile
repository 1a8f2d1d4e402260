# Every target needs only Python 3.11+ and make, and creates .venv when it is missing or stale.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: verify test lint book clean

verify: .venv/core
	@$(BIN)/vapvi verify $(ARGS)

test: .venv/dev
	$(BIN)/pytest --numprocesses auto --dist loadgroup $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

book: .venv/book
	@$(BIN)/vapvi book $(ARGS)

clean:
	rm -rf .venv _build

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "vapvi needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/book .venv/dev: .venv/%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[$*]"
	@touch $@ .venv/core
