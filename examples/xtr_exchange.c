// Diffie-Hellman key agreement with XTR, on files of raw bytes. See docs/xtr.md.
//
//   xtr_exchange private > PRIVATE
//   xtr_exchange public PRIVATE > PUBLIC
//   xtr_exchange derive PRIVATE PEER > SECRET
//
// The secret is a trace, which a protocol would pass through a key derivation function.
#include <stdio.h>
#include <string.h>

#include "xtr248.h"

// Fills the buffer. If `is_whole`, that must be all of the file.
static int read_bytes(uint8_t* bytes, size_t size, const char* path, int is_whole) {
  FILE* file = fopen(path, "rb");
  const int ok = file && setvbuf(file, NULL, _IONBF, 0) == 0 &&
                 fread(bytes, 1, size, file) == size && !(is_whole && fgetc(file) != EOF);
  if (file) fclose(file);
  if (!ok) fprintf(stderr, "%s is not a readable file of %zu bytes\n", path, size);
  return ok;
}

static int write_bytes(const uint8_t* bytes, size_t size) {
  return fwrite(bytes, 1, size, stdout) == size && fflush(stdout) == 0;
}

static int make_private(uint8_t* secret) {
  return read_bytes(secret, XTR248_EXPONENT_BYTES, "/dev/urandom", 0) &&
         write_bytes(secret, XTR248_EXPONENT_BYTES);
}

// With no peer, the power of the base.
static int make_power(uint8_t* secret, uint8_t* trace, const char* own, const char* peer) {
  if (!read_bytes(secret, XTR248_EXPONENT_BYTES, own, 1)) return 0;
  if (peer && !read_bytes(trace, XTR248_TRACE_BYTES, peer, 1)) return 0;
  if ((peer ? xtr248_exp(trace, secret, trace) : xtr248_exp_base(trace, secret)) != 0) {
    fprintf(stderr, "a key is invalid: a trace outside the group, or a multiple of the order\n");
    return 0;
  }
  return write_bytes(trace, XTR248_TRACE_BYTES);
}

static void wipe(volatile uint8_t* bytes, size_t size) {
  for (size_t i = 0; i < size; i++) bytes[i] = 0;
}

int main(int argc, char** argv) {
  static const char* const kCommands[] = {"private", "public", "derive"};
  uint8_t secret[XTR248_EXPONENT_BYTES], trace[XTR248_TRACE_BYTES];
  if (argc < 2 || argc > 4 || strcmp(argv[1], kCommands[argc - 2]) != 0) {
    fprintf(stderr, "usage: xtr_exchange private | public PRIVATE | derive PRIVATE PEER\n");
    return 2;
  }
  setvbuf(stdout, NULL, _IONBF, 0);  // so that no buffer keeps a secret
  const int ok = argc == 2 ? make_private(secret) : make_power(secret, trace, argv[2], argv[3]);
  wipe(secret, sizeof secret);
  wipe(trace, sizeof trace);
  return !ok;
}
