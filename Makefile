# A front for CMake and the test tools. docs/development.md describes each target.

CMAKE_FLAGS ?=
PYTEST_FLAGS ?=
# How many cases of each test run under the sanitizers; 0 for all.
SANITIZED_CASES ?= 1
# For `bench`: a folder of evaluation data, a Python that already has the peers, and more options.
DATA =
BENCH_PYTHON ?=
BENCH_FLAGS ?=
# For `test-ecosystem`: a Python that already has requirements/ecosystem.txt.
ECOSYSTEM_PYTHON ?=
# For `fuzz`: options of scripts/fuzz.py.
FUZZ_FLAGS ?=
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

# Looked up when used, since scripts/setup.sh may have installed them a moment before.
CLANG_FORMAT ?= $$(command -v clang-format-14 || echo clang-format)
CLANG_TIDY ?= $$(command -v clang-tidy-14 || echo clang-tidy)

C_FILES = $(sort $(shell find $(wildcard bench examples include src tests) -name '*.[ch]'))
DEMO_MODEL = distilbert/distilbert-base-uncased-finetuned-sst-2-english

# This counts only when a build folder is first configured.
ifneq ($(shell command -v ninja),)
export CMAKE_GENERATOR ?= Ninja
endif

# CMake's own makefiles run their jobs by themselves.
BUILD = MAKEFLAGS=--no-print-directory cmake --build $(1) --parallel $(JOBS)
CTEST = cd $(1) && ctest --output-on-failure --parallel $(JOBS)

# Otherwise the files with fewest tests, which are the slow ones with real models, would start last.
BY_FILE = --dist loadfile --no-loadscope-reorder

# Clang 14's leak check misreads the thread-local storage of a library that was loaded at run time,
# and then crashes now and again. It still finds leaks without watching that storage.
sanitize: export ASAN_OPTIONS := intercept_tls_get_addr=0:$(ASAN_OPTIONS)

.PHONY: all demo wheel deb test test-release test-ecosystem sanitize fuzz lint format bench clean
.NOTPARALLEL:

all:
	cmake -S . -B build $(CMAKE_FLAGS)
	$(call BUILD,build) --target onnxpress

demo:
	scripts/setup.sh runtime
	$(MAKE) --no-print-directory all
	build/onnxpress convert $(DEMO_MODEL) -o sst2
	build/onnxpress run sst2 "a gripping, funny film"

wheel:
	scripts/setup.sh wheel
	.venv/bin/python scripts/build_wheel.py dist

deb:
	scripts/setup.sh deb
	cmake -S . -B build-deb -DCMAKE_INSTALL_PREFIX=/usr $(CMAKE_FLAGS)
	$(call BUILD,build-deb)
	cpack --config build-deb/CPackConfig.cmake -B build-deb
	mkdir -p dist && mv build-deb/*.deb dist

test:
	scripts/setup.sh test
	cmake -S . -B build -DOXP_TESTS=ON $(CMAKE_FLAGS)
	$(call BUILD,build)
	$(call CTEST,build)
	ONNXPRESS=build/onnxpress .venv/bin/python -m pytest -q -n $(JOBS) $(BY_FILE) $(PYTEST_FLAGS)

test-release:
	scripts/setup.sh release
	cmake -S . -B build -DOXP_TESTS=ON $(CMAKE_FLAGS)
	$(call BUILD,build)
	ONNXPRESS=build/onnxpress .venv/bin/python -m pytest -q tests/release $(PYTEST_FLAGS)

test-ecosystem:
	scripts/setup.sh runtime
	$(MAKE) --no-print-directory all
	$(if $(ECOSYSTEM_PYTHON),,bench/setup.sh build-peers ecosystem)
	ONNXPRESS=build/onnxpress $(or $(ECOSYSTEM_PYTHON),build-peers/bin/python) \
		-m pytest -q tests/ecosystem $(PYTEST_FLAGS)

# With Clang, so that the suite meets a second compiler and can compare the two programs' files.
sanitize:
	scripts/setup.sh sanitize
	$(MAKE) --no-print-directory all
	CC=clang cmake -S . -B build-asan -DOXP_TESTS=ON -DOXP_SANITIZE=ON $(CMAKE_FLAGS)
	$(call BUILD,build-asan)
	$(call CTEST,build-asan)
	ONNXPRESS=build-asan/onnxpress ONNXPRESS_OTHER="$(CURDIR)/build/onnxpress" \
		ONNXPRESS_CASES=$(SANITIZED_CASES) \
		.venv/bin/python -m pytest -q -n $(JOBS) $(BY_FILE) $(PYTEST_FLAGS)

fuzz:
	scripts/setup.sh sanitize
	CC=clang cmake -S . -B build-fuzz -DOXP_SANITIZE=ON -DOXP_FUZZ=ON $(CMAKE_FLAGS)
	$(call BUILD,build-fuzz)
	.venv/bin/python scripts/fuzz.py build-fuzz --jobs $(JOBS) $(FUZZ_FLAGS)

lint:
	scripts/setup.sh lint
	.venv/bin/python scripts/check_layers.py
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	@echo clang-format
	@$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)
	cmake -S . -B build-lint -DOXP_TESTS=ON $(CMAKE_FLAGS)
	@echo clang-tidy
	@printf '%s\n' $(filter-out examples/%,$(filter %.c,$(C_FILES))) | xargs -P $(JOBS) -n 1 \
		$(CLANG_TIDY) --quiet -p build-lint --extra-arg=-fno-caret-diagnostics
ifdef ONNXRUNTIME_INCLUDE
	@$(CLANG_TIDY) --quiet examples/*.c -- -std=c11 -Iinclude -isystem "$(ONNXRUNTIME_INCLUDE)"
else
	@echo "clang-tidy skips examples/, which needs ONNXRUNTIME_INCLUDE"
endif

format:
	scripts/setup.sh lint
	@echo clang-format
	@$(CLANG_FORMAT) -i $(C_FILES)
	.venv/bin/ruff check --select I --fix
	.venv/bin/ruff format

bench:
	scripts/setup.sh runtime
	$(MAKE) --no-print-directory all
	$(if $(BENCH_PYTHON),,bench/setup.sh build-peers)
	$(or $(BENCH_PYTHON),build-peers/bin/python) bench/bars.py \
		$(if $(DATA),--data "$(DATA:~/%=$(HOME)/%)") $(BENCH_FLAGS)

clean:
	rm -rf build build-asan build-fuzz build-lint build-deb dist
