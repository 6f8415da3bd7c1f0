// The generated XTR code for c64 as it stands, with a letter recorded for each call of a kernel.
// scripts/xtr_study loads it as a shared library.
#include <string.h>

#include "study.h"

static char letters[1 << 16];
static size_t count;

static void note(char letter) {
  if (count < sizeof letters - 1) letters[count++] = letter;
}

// Defines each kernel's symbol as a macro that calls `note` and then the kernel.
#include "hooks.inc"
// Included rather than linked, so that the macros apply and its steps can be asked for.
#include "study.c"

enum { kExponent = STUDY_EXPONENT_BYTES, kTrace = STUDY_TRACE_BYTES };
// As protocols/xtr/exponents.py has them: numbers in digits of 56 bits, and the end of a chain.
enum { kDigits = (8 * kExponent + 2 + 55) / 56, kEqual = 8 };

// The letters since the last call.
const char* take_letters(void) {
  letters[count] = '\0';
  count = 0;
  return letters;
}

// The numbers of the chain's steps, which the letters do not show.
void list_steps(char* digits, const uint8_t* a, const uint8_t* b) {
  uint64_t pair[2 * kDigits], step;
  limbsmith_study_c64_read_number(pair, a);
  limbsmith_study_c64_read_number(pair + kDigits, b);
  limbsmith_study_c64_remove_twos(pair);
  limbsmith_study_c64_remove_threes(pair);
  while ((step = limbsmith_study_c64_step(pair)) != kEqual) *digits++ = (char)('0' + step);
  *digits = '\0';
}

// The two exponents that a single exponentiation gives to the chain.
void split(uint8_t* a, uint8_t* b, const uint8_t* exponent) {
  uint64_t pair[2 * kDigits];
  limbsmith_study_c64_read_number(pair, exponent);
  limbsmith_study_c64_split(pair);
  limbsmith_study_c64_write_number(a, pair);
  limbsmith_study_c64_write_number(b, pair + kDigits);
}

// What an observer knows of one exponentiation. Exponents have at most 30 bits.
typedef struct {
  const char* letters;    // of the chain's steps
  const uint8_t* traces;  // the inputs: four, or one if `is_single`
  const uint8_t* result;
  uint32_t is_single;
  uint32_t golden;  // how many of the first steps are known to be step 0
  uint32_t factor;  // the powers of 2 and 3 that the chain took out
  uint32_t limit;   // above the exponents
  uint32_t tries, found[2];
} Search;

static void encode(uint8_t* exponent, uint32_t value) {
  memset(exponent, 0, kExponent);
  for (int i = kExponent - 1; value; i--, value >>= 8) exponent[i] = (uint8_t)value;
}

static int is_right(Search* search, uint32_t d, uint32_t e) {
  uint8_t a[kExponent], b[kExponent], out[kTrace];
  search->found[0] = (search->is_single ? d + e : d) * search->factor;
  search->found[1] = search->is_single ? 0 : e * search->factor;
  search->tries++;
  encode(a, search->found[0]);
  encode(b, search->found[1]);
  if (search->is_single) {
    study_exp_vartime(out, a, search->traces);
  } else {
    study_exp_double_vartime(out, a, b, search->traces);
  }
  return memcmp(out, search->result, kTrace) == 0;
}

static int step_from(uint32_t d, uint32_t e) {
  uint64_t pair[2 * kDigits] = {[0] = d, [kDigits] = e};
  return (int)limbsmith_study_c64_step(pair);
}

// Undoes each step that could have left the first `length` letters and the pair (d, e), and tries
// the exponents at the end of each way back. Returns 1 once one gives the result.
int recover(Search* search, size_t length, uint32_t d, uint32_t e) {
  static const char* const kLetters[] = {"A", "ADD", "ADD", "DD", "A", "DD", "ADD", "ADD"};
  const uint32_t before[][2] = {{d + e, d}, {2 * d, e}, {2 * d + e, e}, {e, 2 * d},
                                {d, d + e}, {e, 2 * d}, {e, 2 * d + e}, {2 * d, e}};
  const uint64_t size = search->is_single ? d + e : d > e ? d : e;
  if (size * search->factor >= search->limit || !((d | e) & 1)) return 0;
  if (length == 0) return is_right(search, d, e);
  for (int step = 0; step < (length <= search->golden ? 1 : 8); step++) {
    const size_t used = strlen(kLetters[step]);
    if (used <= length && memcmp(search->letters + length - used, kLetters[step], used) == 0 &&
        step_from(before[step][0], before[step][1]) == step &&
        recover(search, length - used, before[step][0], before[step][1])) {
      return 1;
    }
  }
  return 0;
}
