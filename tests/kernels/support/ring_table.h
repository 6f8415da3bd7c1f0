// The functions of one cyclic ring, as scripts/ring_table.py prints them from its manifest.
#ifndef LIMBSMITH_RING_TABLE_H
#define LIMBSMITH_RING_TABLE_H

#include <stddef.h>

#include "kernel_table.h"

#ifdef __cplusplus
extern "C" {
#endif

struct ring_function {
  const char *op, *backend, *features;
  const char* arguments;  // a letter for each: r and s are written, and _ is ignored
  size_t size;            // of an element
  kernel_function function;
};

struct ring_table {
  const char *name, *build;
  const char* peer;  // the library, if it is not ours
  size_t degree;
  int wrap, bits;  // modulo x^degree - wrap, and 2^bits
  const struct ring_function* functions;
  size_t count;
};

void register_ring_table(const struct ring_table* table);

#ifdef __cplusplus
}

#include <string>
#include <vector>

namespace limbsmith {

std::vector<const ring_table*>& RingTables();
std::vector<std::string> FeaturesOf(const ring_function& row);

}  // namespace limbsmith
#endif

#endif
