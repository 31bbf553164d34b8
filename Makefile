# Each target sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
WHEELS ?= wheels

BIN := $(VENV)/bin
MODEL := $(or $(TRIPOS_MODEL),local)
# What the images run on: this processor, and Debian's glibc or an older one.
ARCH ?= $(subst arm64,aarch64,$(shell uname -m))
PLATFORMS = $(foreach glibc,2014 $(addprefix _2_,$(shell seq 17 36)),--platform manylinux$(glibc)_$(ARCH))

.PHONY: run test lint bench wheels

# The demo, on the model in TRIPOS_MODEL or else on a tiny local one.
run: $(if $(filter local hf:%,$(MODEL)),$(VENV)/.with-local,$(VENV)/.installed)
	$(BIN)/tripos run demo --model '$(MODEL)'

# The tests start hundreds of processes, and each would otherwise compile the same files again.
unexport PYTHONDONTWRITEBYTECODE

# A test skips if the machine lacks what it needs. The tests are in three parts:
#   models    one at a time, because a model is ten times slower when it shares the cores
#   docker    one at a time, because they share an engine
#   parallel  all the others, on every core
# `make test` runs all three, and `make test PARTS=docker` one. With only ARGS it is pytest alone,
# in one process: make test ARGS='tests/judge -x'
PARTS ?= $(if $(ARGS),any,models docker parallel)
models := -m 'model or server'
docker := -m docker
parallel := -m 'not (model or server or docker)' -n auto

test: $(VENV)/.with-dev
	@status=0; $(foreach part,$(PARTS),$(BIN)/python -m pytest $($(part)) $(ARGS) || status=1;) exit $$status

lint: $(VENV)/.with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict shared services client benchmarks

bench: $(VENV)/.with-dev $(VENV)/.with-bench
	$(BIN)/python -m benchmarks $(ARGS)

# Every wheel that the four images need, for building them with no index.
wheels: | $(BIN)/python
	@$(BIN)/pip download --quiet --dest '$(WHEELS)' --constraint constraints.txt \
		--only-binary :all: --python-version 3.11 $(PLATFORMS) \
		$(addprefix --requirement ,$(wildcard services/*/requirements.txt)) hatchling

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

$(VENV)/.with-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@ $(VENV)/.installed

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'Tripos needs Python 3.11 or later. Name one: make PYTHON=python3.12'; exit 1; }
	$(PYTHON) -m venv $(VENV) || { rm -f $@; exit 1; }
