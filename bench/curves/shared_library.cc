#include <dlfcn.h>

#include "library.h"

namespace limbsmith {

void* OpenLibrary(const char* name) {
  return *name ? dlopen(name, RTLD_NOW | RTLD_LOCAL) : nullptr;
}

void* FindFunction(void* library, const char* name) { return dlsym(library, name); }

}  // namespace limbsmith
