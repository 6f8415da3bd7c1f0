#include <cstring>

#include "library.h"

// scripts/curve_peers.py writes these lists. Each ends with a null name.
struct linked_name {
  const char* name;
  void* address;
};
extern "C" const linked_name linked_libraries[];

namespace limbsmith {
namespace {

void* Lookup(const linked_name* list, const char* name) {
  while (list->name && std::strcmp(list->name, name) != 0) ++list;
  return list->address;
}

}  // namespace

void* OpenLibrary(const char* name) { return Lookup(linked_libraries, name); }

void* FindFunction(void* library, const char* name) {
  return Lookup(static_cast<const linked_name*>(library), name);
}

}  // namespace limbsmith
