/* Calls each kind of operation. watchers.S is called before the multiplies whose time may vary, and
 * notes in `seen` whether they ran in the mode of fixed timing (bit 1) or out of it (bit 0). */
#include <stdio.h>
#include <string.h>

#include "f.h"

unsigned seen;
unsigned long read_mode(void);
void set_mode(void);

static f_elem x;
static f_x8 group;
static uint8_t bytes[F_BYTES] = {9};

static void report(const char* name, const char* backend) {
  printf("%s %s %u %lu\n", name, backend, seen, read_mode());
  seen = 0;
}

int main(int count, char** arguments) {
  if (count > 1 && !strcmp(arguments[1], "preset")) set_mode();
  report("start", "-");
  f_mul(&x, &x, &x);
  report("mul", f_backend());
  f_pow(&x, &x, bytes);
  report("pow", f_backend());
  f_sqrt(&x, &x);
  report("sqrt", f_backend());
  f_mul_x8(&group, &group, &group);
  report("mul_x8", f_x8_backend());
  f_scalarmult(bytes, bytes, bytes);
  report("scalarmult", f_scalarmult_backend());
  f_scalarmult_base(bytes, bytes);
  report("scalarmult_base", "-");
  return 0;
}
