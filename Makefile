PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed
QUICK := tests/runtime tests/imaging/test_decode.py tests/sources/test_connection.py tests/store/test_vectors.py \
	tests/sources/test_recordings.py tests/vision/test_grouping.py

.PHONY: install demo test test-quick test-slow platforms lint format protos cluster bench constraints

demo: $(INSTALLED)  ## index sample photos and a clip, search them, and open the console
	$(BIN)/edgewise demo $(DEMO)

install: $(INSTALLED)  ## the virtual environment, which every other target makes when it needs it

test: $(INSTALLED)
	$(BIN)/python -m tests.warm_up
	$(BIN)/pytest --numprocesses 2 --no-loadscope-reorder $(TESTS)

test-quick: $(INSTALLED)  ## what leans most on Python's version and on compiled dependencies, in under a minute
	$(BIN)/pytest $(QUICK) $(TESTS)

platforms: $(INSTALLED)  ## the dependencies have wheels on each platform that docs/limits.md names
	$(BIN)/python scripts/check_platforms.py

test-slow: $(INSTALLED)  ## long fault runs, fresh installs, and checks against reference implementations
	$(BIN)/pytest -m slow $(TESTS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

protos: $(INSTALLED)
	$(BIN)/python scripts/generate_protos.py

cluster: $(INSTALLED)  ## a Kafka broker and all six services on loopback, until Ctrl-C
	$(BIN)/python -m deploy.cluster

bench: $(INSTALLED)  ## BENCH="speed quality live soak scale" chooses; the peers are installed first
	$(BIN)/pip install --quiet --no-deps pyEdgeEval==0.2.8 imagededup==0.3.3.post2 PyWavelets==1.9.0 tqdm  # no second OpenCV
	$(BIN)/python -m benchmarks $(BENCH)

constraints: $(INSTALLED)  ## pin the newest versions that fit
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate \
		--quiet --output-file constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
