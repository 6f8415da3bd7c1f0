/* Calls kernels on request, so that one Python oracle can test every target, emulated or not.
 *
 * A request is 32-bit words: the kernel's index, the size of a block of memory, the number of
 * arguments, and each argument as a value or an offset into the block. Then comes the block.
 * The reply is the kernel's result and the block. */
#include <stdint.h>
#include <stdio.h>

int call_kernel(uint32_t kernel, unsigned char *memory, const uint32_t *arguments);

int main(void) {
    static uint64_t memory[1 << 16];
    uint32_t header[3], arguments[256];
    while (fread(header, sizeof header, 1, stdin) == 1) {
        if (header[1] > sizeof memory || header[2] > 256 ||
            fread(arguments, 4, header[2], stdin) != header[2] ||
            fread(memory, 1, header[1], stdin) != header[1]) {
            return 1;
        }
        int32_t result = call_kernel(header[0], (unsigned char *)memory, arguments);
        fwrite(&result, 4, 1, stdout);
        fwrite(memory, 1, header[1], stdout);
    }
    return 0;
}
