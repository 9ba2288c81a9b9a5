# Every target sets up what it needs in .venv, at the versions in requirements.lock.

PYTHON ?= $(shell for python in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check --constraint requirements.lock --editable

.PHONY: help install run demo test test-all lint format lock clean

help:
	@echo "make run TARGET=4chan/po   follow a board or a thread; with no TARGET, the watches in chanvault.toml"
	@echo "make demo                  archive a small simulated imageboard on this machine"
	@echo "make install               only set up $(BIN)/chanvault"
	@echo "make test                  run the tests; ARGS go to pytest"
	@echo "make test-all              run the tests in a browser too"
	@echo "make lint                  check style, types and layering"
	@echo "make format                fix style"
	@echo "make lock                  bring requirements.lock in line with pyproject.toml; ARGS=--upgrade for newer versions"
	@echo "make clean                 remove .venv and the tools' caches; no archive is touched"

install: .venv/.installed

run: .venv/.installed
	@exec $(BIN)/chanvault run $(foreach target,$(TARGET),'$(target)')

demo: .venv/.installed
	@exec $(BIN)/chanvault demo $(ARGS)

# Many tests start chanvault as a process, and without cached bytecode each would compile it again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto --dist worksteal

test: .venv/.installed-dev
	$(PYTEST) -m "not browser" $(ARGS)

test-all: .venv/.installed-dev
	$(PYTEST) $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.installed-dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

lock: | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate \
		--custom-compile-command "make lock" --output-file requirements.lock $(ARGS) pyproject.toml

clean:
	rm -rf .venv dist .mypy_cache .ruff_cache .pytest_cache .hypothesis .import_linter_cache

$(BIN)/pip:
	$(or $(PYTHON),$(error chanvault needs Python 3.11 or later: install it, or name it with PYTHON=/path/to/python)) -m venv .venv

.venv/.installed: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing chanvault into .venv ..." >&2
	@$(INSTALL) . >&2
	@touch $@

.venv/.installed-dev: pyproject.toml requirements.lock | $(BIN)/pip
	@echo "Installing chanvault, its extras and the development tools into .venv ..." >&2
	@$(INSTALL) '.[opensearch,parquet,s3,dev]' >&2
	@touch .venv/.installed $@
