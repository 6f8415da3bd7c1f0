// Calls each function of functions.inc on two scalars, and prints how deep its stack went and how
// many bytes there differ afterwards. Under Valgrind, the scalar counts as uninitialised.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#ifdef UNDER_VALGRIND
#include <valgrind/memcheck.h>
#endif

static uint8_t out[1024], scalar[512];

// Defines `point`, and `functions`, each with a `name` and an `int call(void)`.
#include "functions.inc"

#ifdef UNDER_VALGRIND
int main(void) {
  for (size_t at = 0; at < sizeof functions / sizeof *functions; at++) {
    memset(scalar, 0x5a, sizeof scalar);
    VALGRIND_MAKE_MEM_UNDEFINED(scalar, sizeof scalar);
    const unsigned before = VALGRIND_COUNT_ERRORS;
    functions[at].call();
    printf("%s %u\n", functions[at].name, VALGRIND_COUNT_ERRORS - before);
  }
  return 0;
}
#else
enum { kDepth = 1 << 18, kPaint = 0xc3 };

static uint8_t left[2][kDepth];
static int turn;  // in memory, so that no saved register tells the two calls apart

static void visit(volatile uint8_t* area, uint8_t* copy) {
  for (int i = 0; i < kDepth; i++) {
    if (copy) copy[i] = area[i];
    area[i] = kPaint;
  }
}

static void (*volatile const visitor)(volatile uint8_t*, uint8_t*) = visit;

static void copy_and_paint(void) {
  uint8_t area[kDepth];
  visitor(area, left[turn]);
}

static void (*volatile const sweep)(void) = copy_and_paint;

int main(void) {
  static size_t at;
  for (at = 0; at < sizeof functions / sizeof *functions; at++) {
    functions[at].call();  // chooses the back end, and binds any library function
    for (turn = 0; turn < 2; turn++) {
      memset(scalar, turn ? 0xb7 : 0x21, sizeof scalar);
      sweep();
      functions[at].call();
      sweep();
    }
    int depth = 0, different = 0;
    for (int i = 0; i < kDepth; i++) {
      if (!depth && left[0][i] != kPaint) depth = kDepth - i;
      different += left[0][i] != left[1][i];
    }
    printf("%s %d %d\n", functions[at].name, depth, different);
  }
  return 0;
}
#endif
