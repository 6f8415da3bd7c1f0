// All that BIKE's product asks of liboqs.
#pragma once

#include <string.h>

static inline void OQS_MEM_cleanse(void* start, size_t size) {
  memset(start, 0, size);
  __asm__ volatile("" : : "r"(start) : "memory");
}
