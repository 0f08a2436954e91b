# Thin wrappers over the CMake presets and scripts/. `make help` lists them.

PREFIX ?= /usr/local
VENV_PYTHON := build/venv/bin/python
STRICT := -DLINEAL_TESTS=ON -DLINEAL_WERROR=ON

.PHONY: all install demo test test-sanitizers test-one test-gpu test-peers test-differential \
	test-install fuzz lint format bench clean help strict-release
# The targets share build folders and apt's lock; Ninja uses every core within each.
.NOTPARALLEL:

all: ## Build build/lineal
	@scripts/install.sh build
	@scripts/build.sh release

install: all ## Install the program, the library and its headers under PREFIX, within DESTDIR
	DESTDIR='$(DESTDIR)' cmake --install build/release --prefix $(abspath $(PREFIX:~/%=$(HOME)/%))

demo: all ## Run a cross-validated search and show what it reused
	build/lineal examples/cross_validation.dml -stats

test: ## Run the tests on the release build
	@scripts/install.sh build test
	@scripts/install.sh browser || echo "Chromium could not be installed; its tests will skip"
	@scripts/test.sh release

test-sanitizers: ## Run them under ASan and UBSan, and the threaded ones under TSan
	@scripts/install.sh build test
	@scripts/test.sh asan tsan

test-one: ## Run the tests whose names contain NAME, on PRESET (dev)
	$(if $(NAME),,$(error say which test: make test-one NAME=evicts))
	@scripts/install.sh build test
	@scripts/build.sh $(or $(PRESET),dev) $(STRICT)
	LINEAL_BUILD=build/$(or $(PRESET),dev) $(VENV_PYTHON) -m pytest -k '$(NAME)'

test-gpu: strict-release ## Run the tests on a GPU, then compute-sanitizer
	@PYTHON=$(VENV_PYTHON) scripts/test-gpu.sh

test-peers: all ## Compare answers with SystemDS, XGBoost and LightGBM
	@scripts/install.sh test peers
	PYTHONPATH=$(CURDIR)/build/peers $(VENV_PYTHON) -m pytest tests/peers

test-differential: all ## Run a checkout's test scripts under SystemDS and Lineal: SYSTEMDS=DIR
	$(if $(SYSTEMDS),,$(error say where SystemDS's sources are: make $@ SYSTEMDS=../systemds))
	@scripts/install.sh test peers
	PYTHONPATH=.:tests/peers $(VENV_PYTHON) -m differential $(SYSTEMDS)/src/test/scripts/functions \
		--link $(SYSTEMDS)/src --answers $(or $(ANSWERS),$(SYSTEMDS)/../systemds-answers) $(ARGS)

test-install: ## Install the Python package in three ways, and use it outside the checkout
	@scripts/install.sh build test
	$(VENV_PYTHON) -m pytest tests/install

fuzz: ## Fuzz each parser, or those in TARGETS, for SECONDS (600)
	@scripts/install.sh build test fuzz
	@scripts/build.sh fuzz
	@scripts/fuzz.sh $(or $(SECONDS),600) $(TARGETS)

lint: ## Check layout, static analysis and types
	@scripts/install.sh build test lint
	@scripts/lint.sh

format: ## Lay out all C, CUDA and Python
	@scripts/install.sh test lint
	@scripts/lint.sh --format

bench: all ## Time Lineal beside its peers; ARGS=--help lists the options
	@scripts/install.sh peers || echo "The peers could not be installed; going on without them"
	@scripts/bench.sh $(ARGS)

clean: ## Remove all that was built or installed in build/
	rm -rf build

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-18s %s\n", $$1, $$2 }' Makefile

strict-release:
	@scripts/install.sh build test
	@scripts/build.sh release $(STRICT)
