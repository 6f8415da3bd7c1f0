/* Calls kernels on request, so that one Python oracle can test every target, emulated or not.
 *
 * A request is 32-bit words: the kernel's index, the size of a block of memory, the number of
 * arguments, and each argument as a value or an offset into the block. Then comes the block.
 * The reply is the kernel's result and the block. Built with EMULATED, it runs under Bochs each
 * kernel that this array marks. */
#include <stdint.h>
#include <stdio.h>

int call_kernel(uint32_t kernel, unsigned char* memory, const uint32_t* arguments);

static uint64_t memory[1 << 16];
static uint32_t arguments[256];

#ifdef EMULATED
#include <stdlib.h>

#include "../bochs/bochs.h"

extern const char EMULATED[];

static int emulate(const uint32_t* header) {
  const uintptr_t words[] = {header[0], (uintptr_t)memory, (uintptr_t)arguments};
  const struct bochs_region regions[] = {{memory, header[1]}, {arguments, 4 * header[2]}};
  int result;
  const char* failure = bochs_call((void (*)(void))call_kernel, words, 3, regions, 2, &result);
  if (!failure) return result;
  fprintf(stderr, "kernel %u: %s\n", header[0], failure);
  exit(1);
}
#endif

static int call(const uint32_t* header) {
#ifdef EMULATED
  if (EMULATED[header[0]]) return emulate(header);
#endif
  return call_kernel(header[0], (unsigned char*)memory, arguments);
}

int main(void) {
  uint32_t header[3];
  while (fread(header, sizeof header, 1, stdin) == 1) {
    if (header[1] > sizeof memory || header[2] > 256 ||
        fread(arguments, 4, header[2], stdin) != header[2] ||
        fread(memory, 1, header[1], stdin) != header[1]) {
      return 1;
    }
    int32_t result = call(header);
    fwrite(&result, 4, 1, stdout);
    fwrite(memory, 1, header[1], stdout);
  }
  return 0;
}
