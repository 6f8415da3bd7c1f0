// Races kernels against the first of them, in interleaved pairs of short batches.
//
// Usage: timer latency|alternating|throughput OPERAND_BYTES PAIRS
// Prints each kernel's cycles a call: the first one's, times the median ratio within a pair.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef void kernel(void* result, const void* left, const void* right);
extern kernel* const limbsmith_kernels[];
extern const int limbsmith_kernel_count;

enum { kCacheLine = 64, kAdditions = 64, kAdditionRounds = 400 };

// Long enough to hide the clock, and short enough to fall between interrupts.
static const double kBatchCycles = 30000;

static const char* mode;
static size_t operand_bytes;
static unsigned char* operands;

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  static time_t start;
  if (start == 0) start = now.tv_sec;
  return (double)(now.tv_sec - start) * 1e9 + (double)now.tv_nsec;
}

// A chain of additions takes one cycle each, if the core cannot see a constant to fold.
static double CyclesPerNanosecond(void) {
  static volatile uintptr_t opaque = 0x12345677;
  uintptr_t sum = opaque;
  const uintptr_t addend = opaque;
  const double start = Now();
  for (int round = 0; round < kAdditionRounds; ++round) {
#pragma GCC unroll 64
    for (int i = 0; i < kAdditions; ++i) {
      sum += addend;
      __asm__ volatile("" : "+r"(sum));
    }
  }
  return kAdditions * kAdditionRounds / (Now() - start);
}

static double NanosecondsPerCall(kernel* function, long pairs_of_calls) {
  unsigned char *a = operands, *b = a + operand_bytes, *r = b + operand_bytes;
  unsigned char* const result = mode[0] == 'l' ? a : r;
  unsigned char* const second_result = mode[0] == 'a' ? a : result;
  unsigned char* const second_left = mode[0] == 'a' ? r : a;
  function(result, a, b);  // the kernel before may have had the instruction cache
  const double start = Now();
  for (long i = 0; i < pairs_of_calls; ++i) {
    function(result, a, b);
    function(second_result, second_left, b);
  }
  return (Now() - start) / (double)(2 * pairs_of_calls);
}

static int Ascending(const void* left, const void* right) {
  const double x = *(const double*)left, y = *(const double*)right;
  return (x > y) - (x < y);
}

static double Quantile(double* samples, int count, double fraction) {
  qsort(samples, (size_t)count, sizeof *samples, Ascending);
  return samples[(int)(fraction * (count - 1))];
}

static long BatchLength(kernel* function) {
  long length = 1;
  for (int refinement = 0; refinement < 3; ++refinement) {
    double cycles[5];
    for (int i = 0; i < 5; ++i)
      cycles[i] = NanosecondsPerCall(function, length) * CyclesPerNanosecond();
    length = 1 + (long)(kBatchCycles / (2 * Quantile(cycles, 5, 0.25) + 8));
  }
  return length;
}

static int Race(int count, int pairs) {
  double* const samples = malloc((size_t)count * (size_t)pairs * sizeof *samples);
  if (samples == NULL) return 1;
  kernel* const first = limbsmith_kernels[0];
  const long length = BatchLength(first);
  for (int pair = 0; pair < pairs; ++pair) {
    samples[pair] = NanosecondsPerCall(first, length) * CyclesPerNanosecond();
    for (int at = 1; at < count; ++at) {
      // Each side goes first in turn, so that drift favours neither.
      kernel* const other = limbsmith_kernels[at];
      const double before = NanosecondsPerCall(pair % 2 ? first : other, length);
      const double after = NanosecondsPerCall(pair % 2 ? other : first, length);
      samples[at * pairs + pair] = pair % 2 ? after / before : before / after;
    }
  }
  // A disturbance only adds cycles, so the lower quartile is nearer the truth than the median.
  const double cycles = Quantile(samples, pairs, 0.25);
  for (int at = 0; at < count; ++at)
    printf("%.4f\n", at ? cycles * Quantile(samples + at * pairs, pairs, 0.5) : cycles);
  free(samples);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  mode = argv[1];
  operand_bytes = (strtoul(argv[2], NULL, 10) + kCacheLine - 1) / kCacheLine * kCacheLine;
  // Just above the kernel's frame, the operands cannot collide with its spills modulo 4096.
  // Kernels never branch on their operands, so any bytes will do.
  unsigned char space[3 * operand_bytes + kCacheLine];
  for (size_t i = 0; i < sizeof space; ++i) space[i] = (unsigned char)rand();
  operands = space + (-(uintptr_t)space & (kCacheLine - 1));
  return Race(limbsmith_kernel_count, atoi(argv[3]));
}
