// OpenSSL and AWS-LC share their names, so their functions are looked up at run time.
// shared_library.cc does that with the dynamic loader, and linked_library.cc in a static program.
#pragma once

namespace limbsmith {

// Each returns null for what is missing.
void* OpenLibrary(const char* name);
void* FindFunction(void* library, const char* name);

}  // namespace limbsmith
