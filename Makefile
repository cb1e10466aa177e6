PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint gate sweeps subjects answers bench

demo: .venv/installed
	@$(BIN)/passcov demo

# More workers than cores, since many tests wait on purpose.
test: .venv/installed-dev
	$(BIN)/python -m pytest -q -n 4 --dist worksteal -m "not slow"

# The hazards end to end, other tools and libraries, the manual's examples, and the comparison with editing passes out.
test-slow: .venv/installed-dev
	$(BIN)/python -m pytest -q -n 4 --dist worksteal -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

gate: .venv/installed-dev
	$(BIN)/passcov gate
	$(BIN)/passcov gate --config passcov-finer.toml

sweeps: .venv/installed-dev
	$(BIN)/python -m pytest -q -n auto tests/sweeps

# These three fetch the real compilers that they need. ARGS=--help says what each takes.
subjects: .venv/installed
	$(BIN)/python -m subjects.check $(ARGS)

answers: .venv/installed
	$(BIN)/python -m subjects.find_answers $(ARGS)

bench: .venv/installed
	PYTHONPATH=. $(BIN)/python benchmarks/speed.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
