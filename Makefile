PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
COMPILE := uv pip compile -q --universal --python-version 3.11 --generate-hashes --no-header --no-annotate pyproject.toml

# The tests start Python hundreds of times, and each start would compile the project again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-fast programs lint bench bench-scale record lock clean

demo: $(READY) ## Break some apps on real Argo CD, ask the bot about them, fix two, and see an automatic post
	@$(BIN)/python -m tests.lab demo

test: $(READY) ## Everything, the lab and the browser included
	$(BIN)/python -m tests

test-fast: $(READY) ## Rules on recorded snapshots, parsers and rendering
	$(BIN)/python -m pytest tests/unit -m "not slow" --numprocesses=2 --dist=worksteal --durations=5

programs: $(READY) ## Install the lab's programs, Gitea and Firefox, which the tests otherwise do when they first need them
	$(BIN)/python -m tests.lab install

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: $(READY) ## Time an answer against the hand-run commands and the floor
	$(BIN)/python -m tests.benchmarks.why_latency

bench-scale: $(READY) ## Measure round trips, a large fleet, many commands at once, a large app, a large repository, a flood of alerts and a check
	$(BIN)/python -m tests.benchmarks.round_trips
	$(BIN)/python -m tests.benchmarks.large_fleet
	$(BIN)/python -m tests.benchmarks.many_commands
	$(BIN)/python -m tests.benchmarks.large_app
	$(BIN)/python -m tests.benchmarks.large_repository
	$(BIN)/python -m tests.benchmarks.alert_flood
	$(BIN)/python -m tests.benchmarks.check_cost

record: $(READY) ## Record the snapshots of the tests and of `argo-why demo` again
	$(BIN)/python -m tests.lab record

lock: ## Pin the packages for development, and the same versions for the image. Needs uv
	$(COMPILE) --group dev --extra mcp -o requirements-dev.txt
	$(COMPILE) --constraints requirements-dev.txt -o deploy/requirements.txt

clean:
	rm -rf .venv build dist

$(READY): pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.12")'
	@echo "Installing the Python packages into .venv (the first time only)"
	@$(PYTHON) -m venv .venv
	@$(BIN)/python -m pip install -q --disable-pip-version-check --require-hashes -r requirements-dev.txt
	@$(BIN)/python -m pip install -q --disable-pip-version-check --no-deps --no-build-isolation -e .
	@touch $@
