// AWS-LC's build embeds its files of vectors behind this function, but its crate has none of them.
#include <gtest/gtest.h>

#include <string>

std::string GetTestData(const char* path) {
  ADD_FAILURE() << path << " is not in the crate";
  return "";
}
