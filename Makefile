# Needs Python 3.15. The first run installs uv in .uv and the locked environment in .venv.
PYTHON ?= python3
UV = .uv/bin/uv
RUN = $(UV) run --locked
PYTEST = $(RUN) pytest --numprocesses auto --maxprocesses 4

.PHONY: book test quick lint lab data

book: $(UV)
	$(RUN) freqlearn build

test: lint
	$(PYTEST)

# Without the chapters, the site, the sampler, and the searches on every participant.
quick: lint
	$(PYTEST) tests src --ignore=tests/site -m "not simulated" \
		-k "not (test_build or test_hierarchical or test_best_known or nbval_fails)"

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

lab: $(UV)
	$(RUN) freqlearn lab

data: $(UV)
	$(RUN) freqlearn data

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet "uv>=0.14,<0.15"
