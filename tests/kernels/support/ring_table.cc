#include "ring_table.h"

#include <iterator>
#include <sstream>

namespace limbsmith {

std::vector<const ring_table*>& RingTables() {
  static std::vector<const ring_table*> tables;
  return tables;
}

std::vector<std::string> FeaturesOf(const ring_function& row) {
  std::istringstream words(row.features);
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace limbsmith

void register_ring_table(const ring_table* table) { limbsmith::RingTables().push_back(table); }
