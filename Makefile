# docs/testing.md describes the targets and settings; `make help` lists them.

# The descriptions whose kernels are checked in, under asm/ and c_fallback/. Naming some ops after a
# colon keeps those folders under 15 MB; `DESC=NAME` gives all of them.
CHECKED_IN := p521 p25519 gf2_233 p266:mul,sqr p266_*:mul

include make/settings.mk

# The goals run one after another, so that nothing is timed during a build. Each builds in parallel.
.NOTPARALLEL:
.PHONY: all help generate check-generated lint test test-all test-python test-kernels bench bundle \
	verify mutants bench-papers report plot compare timings speed-page bench-curves bench-rings bench-towers bench-languages test-rings xtr-study tune crossovers integration install fuzz clean

VENV := build/venv
INSTALL = $(TOOLS) sh scripts/install_packages.sh
BUILD = $(MAKE) -f make/build.mk $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
GENERATOR_FLAGS = --generator $(VENV)/bin/limbsmith --jobs $(JOBS)
PLAN = $(PYTHON) -m scripts.plan $(OBJ) --arch $(ARCH) $(GENERATOR_FLAGS)
CHECKED_IN_FILES = $(PYTHON) -m scripts.checked_in $(GENERATOR_FLAGS)
# `make timings` sets FIGURES. JSON would not do: it may name the input of another goal.
figures = $(or $(FIGURES),$1)
CXX_SOURCES = $(filter-out tests/python/released_%, \
	$(shell find bench examples tests -name '*.c' -o -name '*.cc' -o -name '*.h'))

# What each goal needs of the system, as scripts/install_packages.sh names it.
NEEDS_venv := python venv certificates
NEEDS_build := python compiler$(if $(CROSS),:$(TRIPLET)) $(if $(DESC),$(NEEDS_venv)) \
	$(if $(IS_LONG_ON_ARMV7),lld)
NEEDS_run := $(if $(HOST),ssh,$(if $(EMULATED),qemu))
NEEDS_bochs := $(if $(HOST),,$(if $(filter x86_64,$(ARCH)),bochs bochs-term))
NEEDS_test_program := $(NEEDS_build) $(if $(CROSS),xz,gmp) \
	$(if $(STATIC),gtest-source,gtest optional:openssl) $(if $(filter x86_64,$(ARCH)),nasm)
NEEDS_bench_program := $(NEEDS_build) $(if $(CROSS),xz,gmp) \
	$(if $(STATIC),,benchmark optional:openssl) \
	$(if $(CARGO),optional:cargo optional:certificates $(if $(DESC),optional:m4)) $(if $(CLANG),optional:clang)
NEEDS_compare := python
NEEDS_lint := $(NEEDS_venv) clang-format
NEEDS_python := $(NEEDS_venv) compiler gmp gtest benchmark clang git nasm valgrind \
	$(if $(filter x86_64,$(MACHINE_ARCH)),$(NEEDS_bochs) qemu cross:aarch64-linux-gnu cross:arm-linux-gnueabihf)

# The tests of portability and of --emit.
NEEDS_python += cargo go cmake lld llvm meson ninja pkg-config \
	$(if $(filter x86_64,$(MACHINE_ARCH)),gdb-multiarch powerpc powerpc-libc mingw)

# The tests that the C is constant time as compiled for small cores.
NEEDS_python += $(if $(filter x86_64,$(MACHINE_ARCH)),clang-19 lld-19 llvm-19 arm-bare riscv-bare i686 i686-libc)

# In CI a missing tool fails its test. Elsewhere these are left out: sshd's package starts a server.
IN_CI := $(filter true,$(CI))
NEEDS_python += $(if $(IN_CI),ssh sshd llvm-mca openssl)

# The tests of the search for curves.
NEEDS_python += pari pari-seadata

NEEDS_long := $(if $(filter x86_64,$(MACHINE_ARCH)),wine)

# Only a plain native `make test` covers the generator too.
WHOLE_PROJECT := $(if $(DESC)$(CROSS)$(HOST),,yes)
GENERATOR_IF_NEEDED := $(if $(DESC),$(VENV)/bin/limbsmith)

all: needs-build $(GENERATOR_IF_NEEDED)
	$(PLAN)
	$(BUILD) library

help:
	echo 'make              the kernels as build/ARCH/liblimbsmith.a'
	echo 'make generate     rewrite asm/ and c_fallback/'
	echo 'make tune         improve the bundled plans; BUDGET= is the seconds for each field'
	echo 'make test         lint, check-generated, test-python, test-kernels and test-rings'
	echo 'make test-all     the same for longer, on the whole catalogue and every architecture'
	echo 'make bench        the main curves and the kernels, in cycles and against other libraries'
	echo 'make bench-curves the same for every curve and back end; WITHOUT=avx512 masks that'
	echo 'make bench-rings  the same for the products of cyclic rings'
	echo 'make bench-towers the same for extension fields, and the rules of each level, ranked'
	echo 'make bench-languages the same from Rust and from Go, against C and their own libraries'
	echo 'make bench-papers the same for the methods that the papers compare'
	echo 'make xtr-study    what the calls of each XTR exponentiation give away'
	echo 'make crossovers   which rule multiplies integers fastest at each size; BITS= picks sizes'
	echo 'make report       build/report.html, from the figures under build/ or those in JSON='
	echo 'make plot         the plot in README.md, from the same'
	echo 'make compare      what became slower between OLD=a.json and NEW=b.json'
	echo 'make timings      all that docs/speed.md quotes, on this core; TABLES= picks among them'
	echo 'make speed-page   the tables of docs/speed.md, with a column from those figures'
	echo 'make bundle       static test and benchmark programs, to copy to another machine'
	echo 'make integration  the kernels inside real libraries; HOSTS= picks hosts or profiles'
	echo 'make install      the catalogue as a library, under PREFIX, with a pkg-config file'
	echo 'make fuzz         the parsers under atheris, for FUZZ_SECONDS each'
	echo 'make verify       prove the checked-in kernels, or those of DESC, for ARCH'
	echo 'make mutants      show on some 5,000 mutants that no wrong kernel is proved'
	echo 'make clean        remove build/'
	echo 'Settings: ARCH=x86_64|aarch64|armv7  DESC=all|NAME|FILE  FILTER=REGEX  HOST=USER@NAME'
	echo '          CURVES=NAMES  NO_INSTALL=1  JOBS=N'

generate: $(VENV)/bin/limbsmith
	$(CHECKED_IN_FILES) update $(CHECKED_IN:%='%')

BUDGET ?= 600
ALL_FIELDS = $(basename $(notdir \
	$(shell grep -L '^\[extensions' descriptions/fields/*.toml descriptions/hosts/*.toml)))
tune: needs-python $(VENV)/bin/limbsmith
	$(VENV)/bin/limbsmith tune $(if $(filter-out all,$(DESC)),$$DESC,$(ALL_FIELDS)) \
		--out descriptions/plans --budget $(BUDGET) $(if $(HOST),--host "$$HOST",--target $(ARCH))

check-generated: $(VENV)/bin/limbsmith
	$(CHECKED_IN_FILES) check $(CHECKED_IN:%='%')

lint: needs-lint $(VENV)/dev-tools
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy generator/limbsmith scripts
	$(VENV)/bin/lint-imports --no-cache
	clang-format --dry-run --Werror $(CXX_SOURCES)

# Everything is asked for at the start, so that nobody has to wait for a second question.
NEEDS_test := $(NEEDS_test_program) $(NEEDS_run) $(NEEDS_bochs) \
	$(if $(WHOLE_PROJECT),$(NEEDS_lint) $(NEEDS_python))
test: needs-test $(if $(WHOLE_PROJECT),lint check-generated test-python test-rings) test-kernels \
	$(if $(DESC)$(HOST),,verify)

test-all: export LIMBSMITH_LONG := 1
test-all: needs-test needs-long lint check-generated test-python
	for arch in $(ARCHES); do $(MAKE) test-kernels ARCH=$$arch DESC=all || exit; done
	for arch in $(ARCHES); do $(MAKE) test-rings ARCH=$$arch || exit; done
	for arch in $(ARCHES); do $(MAKE) verify ARCH=$$arch DESC=all || exit; done

NEEDS_verify := $(NEEDS_build) $(NEEDS_venv) $(if $(filter x86_64,$(ARCH)),nasm)
verify: needs-verify $(VENV)/bin/limbsmith
	$(PYTHON) -m scripts.verify --target $(ARCH) $(GENERATOR_FLAGS)

mutants: needs-python $(VENV)/dev-tools
	LIMBSMITH_LONG=1 LIMBSMITH_MUTANTS=85 $(VENV)/bin/python -m pytest -q -rP -n $(JOBS) \
		tests/python/test_verify_mutants.py

WITH_NEW_GO = sh scripts/fetch_go.sh build/go && PATH="$$PWD/build/go/bin:$$PATH"
test-python: needs-python $(VENV)/dev-tools $(if $(IN_CI),$(VENV)/bin/actionlint)
	sh scripts/fetch_rust.sh "$$PWD/build/rust"
	$(WITH_NEW_GO) $(VENV)/bin/python -m pytest -q -n $(JOBS) --dist loadfile tests

NEEDS_test_kernels := $(NEEDS_test_program) $(NEEDS_run) $(NEEDS_bochs)
test-kernels: needs-test_kernels $(GENERATOR_IF_NEEDED) $(LIBRARIES_test)
	$(PLAN)
	$(BUILD) test-program same-instructions
	$(PYTHON) -m scripts.run_tests $(OBJ)/kernel_tests --arch $(ARCH) --jobs $(JOBS)

test-rings: $(VENV)/bin/limbsmith
	+edges=$$($(VENV)/bin/python -m scripts.ring_edges --arch $(ARCH)) && \
		GTEST_FILTER='edge*:Ring*' $(MAKE) test-kernels DESC="$$(echo $$edges)"

IS_COUNTED := $(if $(HOST),,$(CROSS))
CURVES_FOLDER := $(if $(STATIC),$(OBJ),build/$(ARCH))/curves
BUILD_CURVES = $(TOOLS) $(VENV)/bin/python -m scripts.curves "$$DESC" --arch $(ARCH) --jobs $(JOBS) \
	$(if $(CROSS),--cross $(DEBIAN_ARCH_$(ARCH))) $(if $(ASSEMBLY_ONLY),--assembly-only)
WITH_STATIC_BENCHMARK = $(if $(STATIC),--static $(BENCHMARK_SOURCE)/include $(OBJ)/libbenchmark.a)
CURVES_JSON = "$(call figures,build/$(ARCH)/curves.json)"
NEEDS_curves_program := $(NEEDS_venv) $(NEEDS_build) $(if $(STATIC),xz,benchmark) \
	$(if $(CROSS),,optional:openssl) $(if $(CARGO),optional:cargo optional:cmake)
ifneq ($(IS_COUNTED),)
NEEDS_bench_curves := $(NEEDS_venv) $(NEEDS_build) qemu xz $(if $(CARGO),optional:cargo)
bench-curves: needs-bench_curves $(VENV)/bin/limbsmith
	$(BUILD_CURVES) --counted
	$(PYTHON) -m scripts.counted $(CURVES_FOLDER)/counted --arch $(ARCH) --jobs $(JOBS) \
		--json $(CURVES_JSON) --objdump $(OBJDUMP) $(if $(NO_MODELS),--no-models)
else
NEEDS_bench_curves := $(NEEDS_curves_program) $(NEEDS_run)
bench-curves: needs-bench_curves $(VENV)/bin/limbsmith $(if $(STATIC),$(BENCHMARK_SOURCE))
	$(if $(STATIC),$(BUILD) benchmark-library)
	$(BUILD_CURVES) $(WITH_STATIC_BENCHMARK)
	$(PYTHON) -m scripts.run_races $(CURVES_FOLDER)/bench --json $(CURVES_JSON) $(if $(BRIEF),--brief)
endif

# The benchmarks of rings, of towers and of languages.
export NO_RULES
SUBJECT = $(@:bench-%=%)
CALLS_FOLDER = $(if $(STATIC),$(OBJ),build/$(ARCH))/$(SUBJECT)
BUILD_CALLS = $(TOOLS) $(VENV)/bin/python -m scripts.$(SUBJECT) --arch $(ARCH) $(GENERATOR_FLAGS)
CALLS_JSON = "$(call figures,build/$(ARCH)/$(SUBJECT).json)"
NEEDS_bench_calls := $(NEEDS_bench_curves)
ifneq ($(IS_COUNTED),)
bench-rings: override NO_MODELS := 1
bench-rings bench-towers: needs-bench_calls $(VENV)/bin/limbsmith
	$(BUILD_CALLS) --counted
	$(PYTHON) -m scripts.counted $(CALLS_FOLDER)/counted --arch $(ARCH) --jobs $(JOBS) \
		--json $(CALLS_JSON) --objdump $(OBJDUMP) $(if $(NO_MODELS),--no-models)
else
bench-rings bench-towers: needs-bench_calls $(VENV)/bin/limbsmith $(if $(STATIC),$(BENCHMARK_SOURCE))
	$(if $(STATIC),$(BUILD) benchmark-library)
	$(BUILD_CALLS) $(WITH_STATIC_BENCHMARK)
	$(PYTHON) -m scripts.run_races $(CALLS_FOLDER)/bench --json $(CALLS_JSON)
endif

NEEDS_bench_languages := $(NEEDS_venv) compiler benchmark cargo go
bench-languages: needs-bench_languages $(VENV)/bin/limbsmith
	$(WITH_NEW_GO) $(BUILD_CALLS) $(if $(STATIC),--counted)
	$(PYTHON) -m scripts.run_races $(CALLS_FOLDER)/bench --json $(CALLS_JSON)

# Only a plain `make bench` leads with whole operations, unless CURVES names some.
MAIN_CURVES := secp256r1 secp384r1 secp521r1 x25519 edwards25519 secp256k1_curve brainpoolP256r1
ifneq ($(origin CURVES),command line)
  override CURVES := $(if $(DESC)$(FILTER)$(JSON)$(STATIC)$(QEMU_CPU),,$(MAIN_CURVES))
endif
# The kernels need no generator, so they are timed even where it cannot be installed.
LEAD_WITH_CURVES = if $(MAKE) $(VENV)/bin/limbsmith; then \
	$(MAKE) bench-curves DESC='$(CURVES)' FILTER= ASSEMBLY_ONLY=1 BRIEF=1 \
		FIGURES="$${json%.json}.curves.json"; \
	else echo 'The curves are left out, since the generator could not be installed.'; fi

NEEDS_bench := $(NEEDS_bench_program) $(NEEDS_run) $(if $(CURVES),$(NEEDS_bench_curves)) \
	$(if $(HOST),,$(if $(EMULATED),$(if $(filter aarch64,$(ARCH)),optional:llvm-mca)))
PLAN_WITH_PEERS = $(PLAN) $(if $(CARGO),--peers $(CARGO)) $(if $(ASSEMBLY_ONLY),--assembly-only) \
	$(if $(CLANG),$$(command -v $(CLANG) >/dev/null && echo --clang))
BENCH_JSON = "$${JSON:-build/$(ARCH)/bench.json}"
bench: needs-bench $(GENERATOR_IF_NEEDED) $(LIBRARIES_bench)
	$(PLAN_WITH_PEERS) --timed
	$(BUILD) bench-program
	$(if $(CURVES),+json=$(BENCH_JSON); $(LEAD_WITH_CURVES))
	$(PYTHON) -m scripts.run_bench $(OBJ)/bench --arch $(ARCH) --jobs $(JOBS) \
		--json $(BENCH_JSON) --objdump $(OBJDUMP) $(if $(NO_MODELS),--no-models)

NEEDS_xtr_study := $(NEEDS_venv) compiler
xtr-study: needs-xtr_study $(VENV)/bin/limbsmith
	$(VENV)/bin/python -m scripts.xtr_study -- "$${DESC:-xtr170}"

CROSSOVERS = $(VENV)/bin/python -m scripts.crossovers --arch $(ARCH)
crossovers: $(VENV)/bin/limbsmith
	$(MAKE) bench ASSEMBLY_ONLY=1 CARGO= DESC="$$($(CROSSOVERS) $(BITS))" \
		JSON=$(call figures,build/$(ARCH)/crossovers.json)
	$(CROSSOVERS) --show $(call figures,build/$(ARCH)/crossovers.json)

bench-papers: $(VENV)/bin/limbsmith
	$(MAKE) bench CARGO= DESC="$$($(VENV)/bin/python -m scripts.report.papers)" \
		FILTER='/(mul|sqr|mul2|muladd)/' JSON=build/$(ARCH)/papers.json

report: $(VENV)/report-tools
	$(VENV)/bin/python -m scripts.report build/report.html

plot: $(VENV)/report-tools
	$(VENV)/bin/python -m scripts.report --plot docs/ratios.svg

timings: $(VENV)/bin/limbsmith
	$(VENV)/bin/python -m scripts.speed.measure $(TABLES) --arch $(ARCH) --make '$(MAKE)' $(if $(CROSS),--cross)

speed-page: $(VENV)/bin/limbsmith
	$(VENV)/bin/python -m scripts.speed docs/speed.md

compare: needs-compare
	$(PYTHON) -m scripts.compare

ifdef STATIC
NEEDS_bundle := $(NEEDS_test_program) $(NEEDS_bench_program) $(NEEDS_curves_program)
bundle: needs-bundle $(VENV)/bin/limbsmith $(LIBRARIES_bench)
	$(PLAN_WITH_PEERS)
	$(BUILD) benchmark-library
	$(BUILD_CURVES) $(WITH_STATIC_BENCHMARK) --among
	$(BUILD) bundle
else
bundle:
	$(MAKE) bundle STATIC=1
endif

NEEDS_integration := $(NEEDS_build) $(NEEDS_run) $(NEEDS_venv) xz
integration: needs-integration $(VENV)/bin/limbsmith
	$(TOOLS) $(PYTHON) -m scripts.integration $(HOSTS) --arch $(ARCH) --compiler '$(CC)' \
		$(if $(CROSS),--cross $(TRIPLET)) $(if $(UNTIMED)$(EMULATED),--untimed) $(GENERATOR_FLAGS) \
		--json $(call figures,build/hosts/integration-$(ARCH).json)

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
ifeq ($(DESC),)
install:
	$(MAKE) install DESC=fields
else
install: all
	$(BUILD) install LIBDIR='$(LIBDIR)' INCLUDEDIR='$(INCLUDEDIR)'
endif

FUZZ_SECONDS ?= 60
fuzz: $(VENV)/bin/limbsmith
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --editable '.[fuzz]'
	for parser in description expression rule; do \
		echo "  FUZZ     $$parser"; \
		$(VENV)/bin/python tests/fuzz/fuzz_parsers.py $$parser build/fuzz/$$parser -verbosity=0 \
			-max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=500 -print_final_stats=1 \
			-artifact_prefix=build/fuzz/$$parser- || exit; \
	done

clean:
	rm -rf build

needs-%: FORCE
	$(INSTALL) $(NEEDS_$*)
FORCE:

# An editable install, so that it follows the checkout.
$(VENV)/bin/limbsmith: pyproject.toml
	$(INSTALL) $(NEEDS_venv)
	echo '  VENV     $(VENV)'
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/dev-tools: $(VENV)/bin/limbsmith
	echo '  VENV     $(VENV), with the development tools'
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

$(VENV)/bin/actionlint: $(VENV)/bin/limbsmith
	GOBIN='$(abspath $(@D))' go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7

$(VENV)/report-tools: $(VENV)/bin/limbsmith
	echo '  VENV     $(VENV), with Matplotlib'
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --editable '.[report]'
	touch $@

build/libraries/benchmark:
	echo '  FETCH    Google Benchmark'
	sh scripts/fetch_library.sh benchmark $@

build/libraries/gmp-$(ARCH):
	echo '  FETCH    GMP for $(ARCH)'
	$(TOOLS) JOBS=$(JOBS) sh scripts/fetch_library.sh gmp $@ $(DEBIAN_ARCH_$(ARCH)) $(TRIPLET)
