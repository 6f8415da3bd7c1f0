# The target, the tools and the folders. Both the Makefile and make/build.mk start with this.

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifndef V
.SILENT:
endif

ARCHES := x86_64 aarch64 armv7
TRIPLET_x86_64 := x86_64-linux-gnu
TRIPLET_aarch64 := aarch64-linux-gnu
TRIPLET_armv7 := arm-linux-gnueabihf
DEBIAN_ARCH_x86_64 := amd64
DEBIAN_ARCH_aarch64 := arm64
DEBIAN_ARCH_armv7 := armhf

# armv7 also stands for the ARMv6 userland of 32-bit Raspberry Pi OS.
arch_of = $(strip $(if $(filter x86_64% amd64,$1),x86_64,$(if $(filter aarch64% arm64%,$1),aarch64,\
	$(if $(filter arm%,$1),armv7,$1))))

# `uname` names the kernel, which on a Pi is often 64-bit under a 32-bit userland. So ask the
# compiler, or dpkg until one is installed.
MACHINE_ARCH := $(call arch_of,$(shell cc -dumpmachine 2>/dev/null || \
	$(CC) -dumpmachine 2>/dev/null || dpkg --print-architecture 2>/dev/null))
ifneq ($(origin CC),default)
  CC_ARCH := $(call arch_of,$(shell $(CC) -dumpmachine 2>/dev/null))
  ifeq ($(CC_ARCH),)
    $(error CC=$(CC) does not run. Install it, or leave CC unset to have a compiler installed)
  endif
endif

# Other tools and shells export ARCH and HOST for ends of their own, so only the command line counts.
ifneq ($(origin ARCH),command line)
  override ARCH := $(or $(CC_ARCH),$(MACHINE_ARCH))
endif
ifneq ($(origin HOST),command line)
  override HOST :=
endif
ifneq ($(origin WITHOUT),command line)
  override WITHOUT :=
endif
ifeq ($(ARCH),)
  $(error There is no C compiler. Install GCC or clang, with its C++ compiler)
else ifneq ($(words $(ARCH)) $(filter $(ARCHES),$(ARCH)),1 $(ARCH))
  $(error ARCH=$(ARCH) is not a target. Choose one of: $(ARCHES))
else ifneq ($(filter-out $(ARCH),$(CC_ARCH)),)
  $(error CC=$(CC) builds for $(CC_ARCH), not $(ARCH). Unset CC, or set it to $(TRIPLET_$(ARCH))-gcc)
endif

TRIPLET := $(TRIPLET_$(ARCH))
CROSS := $(filter-out $(MACHINE_ARCH),$(ARCH))
# A guess, to install QEMU early. scripts/runner.py finds out for sure.
EMULATED := $(filter-out aarch64:armv7,$(if $(CROSS),$(MACHINE_ARCH):$(ARCH)))
ifneq ($(CROSS)$(HOST),)
  override STATIC := 1
endif

ifeq ($(origin CC),default)
  CC := $(if $(CROSS),$(TRIPLET)-gcc,cc)
endif
ifeq ($(origin CXX),default)
  CXX := $(if $(findstring clang,$(CC)),$(subst clang,clang++,$(CC)),$(if \
	$(findstring gcc,$(CC)),$(subst gcc,g++,$(CC)),c++))
endif
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
OBJDUMP ?= $(shell $(CC) -print-prog-name=objdump)
NASM ?= nasm
PYTHON ?= python3
CARGO ?= cargo
# The second compiler in the race. Counts of instructions are of CC's code alone.
ifeq ($(findstring clang,$(CC))$(if $(HOST)$(filter bundle,$(MAKECMDGOALS)),,$(EMULATED)),)
  CLANG ?= clang
endif

# One job a core, while each can have 450 MB.
ifndef JOBS
  JOBS := $(shell awk -v cores="$$(nproc)" '/^MemAvailable:/ { fit = int($$2 / 450000); \
	print (fit < 1 ? 1 : fit < cores ? fit : cores) }' /proc/meminfo 2>/dev/null | grep . || echo 1)
endif

OBJ := build/$(ARCH)/$(if $(STATIC),static,native)

# Native programs link the system's libraries. Static ones need Google's built from source.
GOOGLETEST_SOURCE ?= /usr/src/googletest
BENCHMARK_SOURCE ?= build/libraries/benchmark
GMP_PREFIX ?= $(if $(CROSS),build/libraries/gmp-$(ARCH))
LIBRARIES_test := $(GMP_PREFIX)
LIBRARIES_bench := $(GMP_PREFIX) $(if $(STATIC),$(BENCHMARK_SOURCE))

# The user's text reaches the scripts through the environment, unexpanded and with no quoting to
# get wrong: FILTER='mul$' keeps its dollar.
override DESC := $(value DESC)
override FILTER := $(value FILTER)
override JSON := $(value JSON)
override OLD := $(value OLD)
override NEW := $(value NEW)
override CORE := $(value CORE)
export DESC FILTER JSON OLD NEW CORE WITHOUT HOST NO_INSTALL SSH GOOGLETEST_SOURCE
IS_LONG_ON_ARMV7 := $(and $(filter armv7,$(ARCH)),$(filter all fields,$(DESC)))
# QEMU reads this variable itself, and refuses an empty one.
ifdef QEMU_CPU
  export QEMU_CPU
endif
TOOLS = CC='$(CC)' CXX='$(CXX)' PYTHON='$(PYTHON)' CLANG='$(CLANG)' CARGO='$(CARGO)'
