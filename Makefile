PYTHON ?= python3
BIN := .venv/bin
BASELINE := tests/compatibility/protos.binpb
PIP := -m pip install --quiet --disable-pip-version-check

.PHONY: demo test test-all test-versions lint generate generate-all console check-generated promise programs bench simulate

demo: .venv/.product
	$(BIN)/turnwire demo

test: .venv/.test
	$(BIN)/pytest -n 4 --dist loadfile -m "not programs"

test-all: test programs
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/pytest -n 4 --dist loadfile -m programs

test-versions: programs .venv/.versions
	.ci/versions lowest -n 2
	.ci/versions newest -n 2

# Installs what `test-all` runs. Needs Debian's apt and micromamba.
programs: .venv/.test
	for script in .ci/programs/*.sh; do bash "$$script" || exit; done

bench: .venv/.test
	bash tests/benchmarks/install.sh
	PATH="$(CURDIR)/.tools/bin:$$PATH" $(BIN)/python -m tests.benchmarks $(ARGS)

simulate: .venv/.test
	$(BIN)/python -m tests.simulation --seeds 10000 --jobs 2
	$(BIN)/python -m tests.simulation --linked --seeds 500 --jobs 2

lint: .venv/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf breaking --against $(BASELINE)

generate: .venv-generate/.ready
	.venv-generate/bin/python protos/generate.py

generate-all: generate programs
	bash clients/generate.sh
	$(MAKE) console

# Rebuilds the bundle that the gateway serves. It holds the TypeScript stubs too.
console:
	PATH="$(CURDIR)/.tools/bin:$$PATH" npm run build --prefix clients/console

# At a release: adds today's protos and public names to what must never break.
promise: lint
	$(BIN)/buf build --exclude-source-info --output $(BASELINE)
	$(BIN)/python -m tests.compatibility.surface

check-generated: .venv-generate/.ready
	.venv-generate/bin/python protos/generate.py --check

.venv/.product: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python $(PIP) -e .
	touch $@

.venv/.test: .venv/.product $(wildcard requirements/test*.txt)
	$(BIN)/python $(PIP) -e ".[a2a,agents,otel,postgres,web]" $(addprefix -r ,$(wildcard requirements/test*.txt))
	touch $@

.venv/.lint: .venv/.test requirements/lint.txt
	$(BIN)/python $(PIP) -r requirements/lint.txt
	touch $@

.venv/.versions: .venv/.test requirements/versions.txt
	$(BIN)/python $(PIP) -r requirements/versions.txt
	touch $@

.venv-generate/.ready: requirements/generate.txt
	$(PYTHON) -m venv .venv-generate
	.venv-generate/bin/python $(PIP) -r requirements/generate.txt
	touch $@
