# Compiles and links what scripts/plan.py planned. The Makefile runs this once the tools are there.

include make/settings.mk
# The benchmark of curves has no plan.
ifneq ($(MAKECMDGOALS),benchmark-library)
include $(OBJ)/plan.mk
endif

.PHONY: library install test-program bench-program benchmark-library same-instructions bundle FORCE
.DELETE_ON_ERROR:

# Arm code, as Raspberry Pi OS compiles it. The C++ stays Thumb where that is the default, so that
# calls between the two are tested.
CFLAGS ?= -O2 $(if $(filter armv7,$(ARCH)),-marm)
CXXFLAGS ?= -O1
WARNINGS := -Wall -Wextra -Werror
KERNEL_FLAGS = -std=c99 $(WARNINGS) $(CFLAGS)
CLANG_FOR_TARGET = $(CLANG) $(if $(CROSS),--target=$(TRIPLET))

# GCC otherwise collects garbage by the size of the machine, and peaks far higher than it must.
IS_GCC := $(if $(findstring clang,$(shell $(CC) --version)),,yes)
FRUGAL := $(if $(IS_GCC),--param ggc-min-expand=30 --param ggc-min-heapsize=65536)
# -Wno-psabi: notes about a change in GCC 7's ABI for 32-bit Arm.
CXX_COMMON = -std=c++17 $(FRUGAL) -Wno-psabi $(CXXFLAGS) $(LIBRARY_INCLUDES) -MMD -MP

ifdef STATIC
  GTEST_FOLDER := $(GOOGLETEST_SOURCE)/googletest
  GTEST_SOURCES := $(filter-out %/gtest-all.cc %_main.cc,$(wildcard $(GTEST_FOLDER)/src/*.cc))
  GTEST := $(GTEST_SOURCES:$(GTEST_FOLDER)/src/%=$(OBJ)/gtest/%.o)
  BENCHMARK_SOURCES := $(filter-out %_main.cc,$(wildcard $(BENCHMARK_SOURCE)/src/*.cc))
  BENCHMARK := $(BENCHMARK_SOURCES:$(BENCHMARK_SOURCE)/src/%=$(OBJ)/benchmark/%.o)
  LIBRARY_INCLUDES := -isystem $(GTEST_FOLDER)/include -isystem $(BENCHMARK_SOURCE)/include \
	-DBENCHMARK_STATIC_DEFINE
  # The Pi 5's kernel has 16 KB pages, and refuses a program that is laid out for 4 KB.
  LINK_FLAGS := -static -Wl,-z,max-page-size=65536
  # Only --gtest_stream_result_to needs this, and linking it statically draws a warning.
  GTEST_LIBRARY := -Wl,--defsym=getaddrinfo=abort
else
  GTEST_LIBRARY := -lgtest
  BENCHMARK_LIBRARY := -lbenchmark
  LINK_FLAGS := -no-pie  # so that a trace's addresses are those of the file
  ifneq ($(filter /%,$(shell $(CXX) -print-file-name=libcrypto.so)),)
    LIBRARY_INCLUDES := -DLIMBSMITH_OPENSSL
    OPENSSL_LIBRARY := -lcrypto
  else
    LIBRARY_INCLUDES := -DLIMBSMITH_OPENSSL_MISSING
  endif
endif
# Past 16 MB, GNU ld sends a Thumb call of the C library's memcpy there in the wrong mode.
ifneq ($(IS_LONG_ON_ARMV7),)
  LINK_FLAGS += -fuse-ld=lld -B$(dir $(shell command -v ld.lld))
endif
ifneq ($(GMP_PREFIX),)
  LIBRARY_INCLUDES += -isystem $(GMP_PREFIX)/include
  LINK_FLAGS += -L$(GMP_PREFIX)/lib
endif
# ARMv6 has no 64-bit atomic instructions.
SYSTEM_LIBRARIES := $(OPENSSL_LIBRARY) -lgmp -pthread $(if $(filter armv7,$(ARCH)),-latomic)

objects_of = $(patsubst %,$(OBJ)/cxx/%.o,$(wildcard $1))
BOCHS := $(if $(filter x86_64,$(ARCH)),$(patsubst %,$(OBJ)/cc/%.o,$(wildcard tests/bochs/*.[cS])))
$(BOCHS): $(wildcard tests/bochs/*.h)
SUPPORT := $(call objects_of,tests/kernels/support/*.cc) $(BOCHS)
ABI_CHECK := $(call objects_of,tests/kernels/abi/*.cc) \
	$(patsubst %,$(OBJ)/cc/%.o,$(wildcard tests/kernels/abi/*.S))
TEST_OBJECTS := $(ABI_CHECK) $(call objects_of,tests/kernels/*.cc bench/machine.cc) $(SUPPORT) $(GTEST) $(TEST_UNITS)
BENCH_OBJECTS := $(call objects_of,bench/*.cc) $(SUPPORT) $(BENCHMARK) $(BENCH_UNITS)

library: build/$(ARCH)/liblimbsmith.a
benchmark-library: $(OBJ)/libbenchmark.a
test-program: $(OBJ)/kernel_tests
bench-program: $(OBJ)/bench
	$(if $(ONLY_C),echo 'Only in C for $(ARCH): $(ONLY_C)',:)

VERSION = $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
install: library
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig' '$(DESTDIR)$(INCLUDEDIR)/limbsmith'
	install -m 644 build/$(ARCH)/liblimbsmith.a '$(DESTDIR)$(LIBDIR)'
	install -m 644 $(HEADERS) '$(DESTDIR)$(INCLUDEDIR)/limbsmith'
	sed -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' -e 's|@VERSION@|$(VERSION)|' \
		make/limbsmith.pc.in >'$(DESTDIR)$(LIBDIR)/pkgconfig/limbsmith.pc'

same-instructions: $(filter %.o,$(TWINS))
	$(if $(TWINS),$(PYTHON) -m scripts.same_instructions --objdump $(OBJDUMP) $(TWINS),:)

BUNDLE := limbsmith-$(ARCH)
bundle: $(OBJ)/kernel_tests $(OBJ)/bench
	rm -rf $(OBJ)/$(BUNDLE)
	mkdir $(OBJ)/$(BUNDLE)
	for program in $(^F); do $(OBJCOPY) --strip-all $(OBJ)/$$program $(OBJ)/$(BUNDLE)/$$program; done
	$(OBJCOPY) --strip-all $(OBJ)/curves/bench $(OBJ)/$(BUNDLE)/bench_curves
	cp make/bundle-readme.txt $(OBJ)/$(BUNDLE)/README.txt
	tar -czf build/$(BUNDLE).tar.gz -C $(OBJ) $(BUNDLE)
	echo 'Copy build/$(BUNDLE).tar.gz to the other machine, unpack it, and run $(BUNDLE)/bench'

# A record is a file that changes only when its text does. Objects depend on the record of the
# tools and flags, and programs on that of their objects, which change with DESC.
RECORD_tools = $(CC) $(CXX) $(KERNEL_FLAGS) $(CXX_COMMON) $(LDFLAGS)
RECORD_clang = $(CLANG_FOR_TARGET) $(KERNEL_FLAGS)
RECORD_library = $(LIBRARY_OBJECTS)
RECORD_kernel_tests = $(TEST_OBJECTS)
RECORD_bench = $(BENCH_OBJECTS)
RECORDS := $(patsubst %,$(OBJ)/%.record,tools clang library kernel_tests bench)
$(OBJ):
	mkdir -p $@
$(RECORDS): $(OBJ)/%.record: FORCE | $(OBJ)
	$(file >$@.new,$(RECORD_$*))
	if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

step = mkdir -p $(@D) && sh make/step.sh $(OBJ)/last-step $1 $2
last_step = mkdir -p $(@D) && { [ ! -t 1 ] || printf '\033[K'; } && printf '  %-8s %s\n' $1 $2

build/$(ARCH)/liblimbsmith.a: $(LIBRARY_OBJECTS) $(OBJ)/library.record
	$(call last_step,AR,$@)
	rm -f $@
	$(shell $(CC) -print-prog-name=ar) qcs $@ $(LIBRARY_OBJECTS)

$(OBJ)/libbenchmark.a: $(BENCHMARK)
	rm -f $@
	$(shell $(CC) -print-prog-name=ar) qcs $@ $^

$(OBJ)/kernel_tests: $(TEST_OBJECTS) $(OBJ)/kernel_tests.record
	$(call last_step,LINK,$@)
	$(CXX) $(LINK_FLAGS) $(LDFLAGS) -o $@ $(TEST_OBJECTS) $(GTEST_LIBRARY) $(SYSTEM_LIBRARIES)

$(OBJ)/bench: $(BENCH_OBJECTS) $(OBJ)/bench.record
	$(call last_step,LINK,$@)
	$(CXX) $(LINK_FLAGS) $(LDFLAGS) -o $@ $(BENCH_OBJECTS) $(BENCHMARK_LIBRARY) $(SYSTEM_LIBRARIES)

# With every symbol local, several builds of one field can live in one program.
$(OBJ)/units/%.o:
	mkdir -p $(@D)
	$(CC) -r -nostdlib -o $@ $^
	$(OBJCOPY) --keep-global-symbol=no-such-symbol $@

$(OBJ)/tables/%.o: $(OBJ)/tables/%.c tests/kernels/support/kernel_table.h $(OBJ)/tools.record
	$(CC) $(KERNEL_FLAGS) -Itests/kernels/support $(INCLUDES) -c $< -o $@

$(OBJ)/cc/%.o: % $(OBJ)/tools.record
	$(call step,CC,$<)
	$(CC) $(KERNEL_FLAGS) $(FRUGAL) -c $< -o $@

$(OBJ)/no_int128/%.o: % $(OBJ)/tools.record
	$(call step,CC,'$< without __int128')
	$(CC) $(KERNEL_FLAGS) $(FRUGAL) -DLIMBSMITH_NO_INT128 -c $< -o $@

$(OBJ)/clang/%.o: % $(OBJ)/clang.record
	$(call step,CLANG,$<)
	$(CLANG_FOR_TARGET) $(KERNEL_FLAGS) -c $< -o $@

$(OBJ)/nasm/%.o: %
	$(call step,NASM,$<)
	$(NASM) -f elf64 -Werror $< -o $@

# The Win64 convention in an ELF object, as `ms_abi` gives it to C: the file's macros for unwind
# data have been chosen by the line where the kernels start.
$(OBJ)/win64/%.o: %
	$(call step,CC,'$< for Win64')
	sed -e 's/^    \.text$$/&\n#undef LIMBSMITH_WIN64\n#define LIMBSMITH_WIN64 1/' \
		-e 's/\.section \.rdata.*/.section .rodata/' $< | $(CC) -x assembler-with-cpp -c - -o $@

# The linker knows an archive by its contents, and takes from it what a unit needs.
$(OBJ)/archive/%.o: %
	mkdir -p $(@D)
	cp $< $@

$(OBJ)/peer_cc/%.o: % $(OBJ)/tools.record
	$(call step,CC,$(<F))
	$(CC) $(CFLAGS) $(FRUGAL) -w -Wa,--noexecstack $(PEER_INCLUDES) -c $< -o $@

$(OBJ)/peer_clang/%.o: % $(OBJ)/clang.record
	$(call step,CLANG,$(<F))
	$(CLANG_FOR_TARGET) $(CFLAGS) -w $(PEER_INCLUDES) -c $< -o $@

# The timed loop is the only C++ whose speed matters.
$(OBJ)/cxx/tests/kernels/support/call.cc.o: TIMED := -O2
$(OBJ)/cxx/%.o: % $(OBJ)/tools.record
	$(call step,CXX,$<)
	$(CXX) $(CXX_COMMON) $(TIMED) $(WARNINGS) -Itests/kernels -Ibench -c $< -o $@

$(OBJ)/gtest/%.o: $(GTEST_FOLDER)/src/% $(OBJ)/tools.record
	$(call step,CXX,googletest/$*)
	$(CXX) $(CXX_COMMON) -O0 -w -I$(GTEST_FOLDER) -c $< -o $@

$(OBJ)/benchmark/%.o: $(BENCHMARK_SOURCE)/src/% $(OBJ)/tools.record
	$(call step,CXX,benchmark/$*)
	$(CXX) $(CXX_COMMON) -w -DNDEBUG -DHAVE_POSIX_REGEX -DBENCHMARK_VERSION='"source"' -c $< -o $@

-include $(wildcard $(TEST_OBJECTS:.o=.d) $(BENCH_OBJECTS:.o=.d))
