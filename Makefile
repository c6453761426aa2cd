PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test

demo: .venv/runs
	@$(BIN)/mrc-ere extract --format table \
		--text "Mira Holt, a spokeswoman for Norvane Corp., flew home on Friday. She lives in Oslo." \
		--text "Seattle-based Kestrel Airways said its president, Tomas Berg, would retire." \
		--text "Bluefield Labs agreed to buy Altix for \$$40 million."

install: .venv/installed

# The package and what it needs to run, with the torch that development uses.
.venv/runs: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable . $$(grep -o 'torch==[0-9.]*' pyproject.toml)
	@touch $@

# The same, with every extra and the tools for testing.
.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@ .venv/runs

# mypy takes a package's name from its folder, so it reads the sources through a link.
test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@mkdir -p .venv/typing && ln -sfn "$(CURDIR)" .venv/typing/mrc_ere
	cd .venv/typing && ../bin/mypy --config-file "$(CURDIR)/pyproject.toml" -p mrc_ere
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile
