PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-model lint

demo: $(VENV)/.local
	$(BIN)/llmbox "Sum the amount column in sales.csv" --mount examples --provider local

test: $(VENV)/.test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

test-model: $(VENV)/.test $(VENV)/.local
	$(BIN)/pytest -m model

lint: $(VENV)/.lint $(VENV)/.local
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/oxlint --deny-warnings llmbox
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("llmbox needs Python 3.11 or later: make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

# A stamp for each extra that is installed.
$(VENV)/.local $(VENV)/.test $(VENV)/.lint: $(VENV)/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
