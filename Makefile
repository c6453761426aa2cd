PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo install test

demo: install
	@$(BIN)/mrc-ere extract --format table \
		--text "Mira Holt, a spokeswoman for Norvane Corp., flew home on Friday." \
		--text "Seattle-based Kestrel Airways said its president, Tomas Berg, would retire." \
		--text "Altix, which Omar Reyes founded in 1998, was bought by Bluefield Labs."

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	@touch $@

# mypy takes a package's name from its folder, so it reads the sources through a link.
test: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@mkdir -p .venv/typing && ln -sfn "$(CURDIR)" .venv/typing/mrc_ere
	cd .venv/typing && ../bin/mypy --config-file "$(CURDIR)/pyproject.toml" -p mrc_ere
	$(BIN)/pytest
