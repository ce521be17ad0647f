PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test test-slow test-long lint bench

demo: $(VENV)/.installed
	@$(BIN)/gddc demo

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto -m 'not slow'

test-slow: $(VENV)/.installed-dev
	$(BIN)/pytest -q -n auto -m slow

# Every kill point, and the model, the crowd and the fuzzers at full size.
test-long: $(VENV)/.installed-dev
	LONG=1 $(BIN)/pytest -q -rP -n auto $(addprefix tests/test_,kills.py model.py train_model.py crowd.py fuzz.py)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# It times an installed wheel, as users have it, and not the checkout.
bench:
	$(PYTHON) -m venv $(VENV)/bench
	$(VENV)/bench/bin/pip install --quiet --disable-pip-version-check '.[workers]'
	$(VENV)/bench/bin/python -m benchmarks $(ONLY)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# Compiling the libraries would take half of the time, and most of their modules are never used.
$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --no-compile --editable '.[dev]'
	@touch $@ $(VENV)/.installed

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
