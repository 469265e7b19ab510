PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# Without bytecode, every process would compile Dagster again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test lint check-install docs bench

demo: $(INSTALLED)
	$(BIN)/recon demo

install: $(INSTALLED)

# xdist would put the files with few tests last. Those are the slow ones, and one core would end alone.
# DuckDB frees many small blocks for each query, and glibc is quicker if it may keep them at hand.
test: export GLIBC_TUNABLES = glibc.malloc.tcache_count=4000:glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456
test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

check-install: $(INSTALLED)
	$(BIN)/python .ci/check_install.py

# Rewrites the pages that are made from the table and settings definitions.
docs: $(INSTALLED)
	$(BIN)/python -m recon_dagster_tests.reference_pages

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -c requirements.txt uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python -r requirements.txt -e .
	touch $@
