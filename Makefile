# Every target runs in .venv, on a wheel of the current sources. See docs/development.md.
PYTHON ?= python3
export VENV ?= .venv
export BUILD ?= build

BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
unexport PYTHONPATH
PIP_INSTALL := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check --no-compile
CYTHON_SOURCES := $(wildcard $(addprefix src/keenmeans/_kernels/*.,pyx pxd pxi))

.PHONY: demo test lint sanitize check-builds check-wheel install wheel clean
.NOTPARALLEL:

demo: EXTRAS ?= app
test sanitize check-builds install: EXTRAS ?= test
lint: EXTRAS ?= test,lint

demo: install
	"$(BIN)/python" examples/demo.py
	"$(BIN)/python" examples/synthetic_customers.py demo-output/customers.csv
	"$(BIN)/keenmeans" segment demo-output/customers.csv --out demo-output/segments --force

test: install
	"$(BIN)/python" -m pytest -q $(TESTS)

lint: install
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/cython-lint" $(CYTHON_SOURCES)
	"$(BIN)/mypy"
	PYTHONPATH=src "$(BIN)/lint-imports"

sanitize: install
	tools/check_builds.sh sanitize

check-builds: install
	tools/check_builds.sh cflags clang serial aarch64 no_avx

check-wheel: wheel
	$(PIP_INSTALL) auditwheel
	tools/check_installs.sh wheel

# pip keeps an installed copy of the same version, so remove it first.
install: wheel
	@"$(BIN)/python" -m pip uninstall --quiet --quiet --yes keenmeans
	$(PIP_INSTALL) "$$(echo dist/*.whl)[$(EXTRAS)]"

# Always run: the build directory is kept, so only what changed is compiled again.
wheel: $(VENV)/build-tools
	@rm -f dist/*.whl
	"$(BIN)/python" -m build --wheel --no-isolation -Cbuild-dir="$(BUILD)/wheel" \
		-Ccompile-args=--quiet >"$(BUILD)/wheel.log" 2>&1 || { cat "$(BUILD)/wheel.log"; exit 1; }

$(VENV)/build-tools: pyproject.toml | $(BUILD)
	$(PYTHON) -m venv "$(VENV)"
	$(PIP_INSTALL) build ninja patchelf $$("$(BIN)/python" -c "import tomllib; \
		print(*tomllib.load(open('pyproject.toml', 'rb'))['build-system']['requires'])")
	@touch $@

$(BUILD):
	@mkdir -p $@

clean:
	rm -rf "$(VENV)" "$(BUILD)" dist demo-output
