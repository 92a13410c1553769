PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-slow test-model lint bench docs lock

demo: $(VENV)/.local
	$(BIN)/llmbox "Sum the amount column in sales.csv" --mount examples --provider local

test: $(VENV)/.test
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 3 --dist worksteal

test-slow: $(VENV)/.test
	PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --numprocesses 3 --dist worksteal -m slow

test-model: $(VENV)/.test $(VENV)/.local
	$(BIN)/pytest -m model

lint: $(VENV)/.lint $(VENV)/.local
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/oxlint --deny-warnings llmbox
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cog --check --diff --verbosity=1 -I docs README.md docs/*.md

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/turnaround.py
	$(BIN)/python benchmarks/embedding.py
	$(BIN)/python benchmarks/reading.py
	$(BIN)/python benchmarks/queries.py
	$(BIN)/python benchmarks/times.py
	$(BIN)/python benchmarks/buckets.py

docs: $(VENV)/.lint
	$(BIN)/cog -r --verbosity=1 -I docs README.md docs/*.md

lock: | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet pyproject.toml --extra local --extra bedrock --extra azure \
		--universal --python-version 3.11 --generate-hashes --no-header --output-file third_party/requirements.lock

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("llmbox needs Python 3.11 or later: make PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)

# A stamp for each extra that is installed.
$(VENV)/.local $(VENV)/.test $(VENV)/.lint $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@
