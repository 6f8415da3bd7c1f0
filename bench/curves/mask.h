// Hides features of an x86-64 CPU from our back ends and from the peers alike.
#pragma once

#include <string>
#include <vector>

namespace limbsmith {

// Takes names such as "avx512,adx". OpenSSL and AWS-LC read their mask from the environment as they
// load, so this may start the program again. It returns false after printing what is wrong.
bool Mask(const std::string& names, char** argv);

bool IsAnyMasked(const std::vector<std::string>& features);

}  // namespace limbsmith
