# Needs Python 3.11 or later. The first run installs uv in .uv and the locked environment in .venv.
PYTHON ?= python3
UV = .uv/bin/uv
RUN = $(UV) run --locked

.PHONY: book test lab data

book: $(UV)
	$(RUN) freqlearn build

test: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) pytest --numprocesses auto --maxprocesses 4

lab: $(UV)
	$(RUN) freqlearn lab

data: $(UV)
	$(RUN) freqlearn data

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet "uv>=0.14,<0.15"
