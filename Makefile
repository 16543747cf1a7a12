VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
IS_REQUIRED_VERSION := -c 'import sys; sys.exit(not sys.version.startswith("$(VERSION)."))' 2>/dev/null
INSTALL := $(BIN)/uv pip install --python .venv --editable
SOURCES := pyproject.toml requirements.txt $(wildcard cvplatform/locale/*/LC_MESSAGES/*.po)
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
BENCHMARKS := training decoding retrieval importing rating resampling export

# Tests start hundreds of processes, and each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow test-servers lint bench messages

run: .venv/product
	$(BIN)/courtview demo $(if $(PORT),--port $(PORT))

test: .venv/tools
	$(PYTEST) $(ARGS)

test-slow: .venv/tools
	$(PYTEST) -m slow $(ARGS)

# The tests that touch the database or the queue, again on PostgreSQL and Redis.
test-servers: .venv/tools
	.ci/with-servers env $(PYTEST) -m 'database and not slow' $(ARGS)

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/tools
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

# Collects new strings for translation; needs GNU gettext.
messages: .venv/product
	$(BIN)/courtview makemessages -l zh_Hans --no-location --no-obsolete --no-wrap -i tests -i benchmarks -i docs -i scripts

# A .venv that another version of Python made, or whose interpreter is gone, is rebuilt.
ifneq ($(shell $(BIN)/python $(IS_REQUIRED_VERSION) && echo valid),valid)
.PHONY: .venv/installer
endif
.venv/installer:
	@$(PYTHON) $(IS_REQUIRED_VERSION) || { echo "CourtView needs Python $(VERSION): install it (python.org, or 'uv python install $(VERSION)'), or give its path as PYTHON=PATH." >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet uv
	touch $@

.venv/product: $(SOURCES) .venv/installer
	$(INSTALL) .
	touch $@

.venv/tools: $(SOURCES) requirements-dev.txt .venv/installer
	$(INSTALL) '.[dev]'
	touch .venv/product $@
