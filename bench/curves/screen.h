// The table of whole operations.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "entrants.h"
#include "score.h"

namespace limbsmith {

using Results = std::vector<std::pair<const Entrant*, Score>>;

// A brief one has only each operation's fastest back end.
std::string Screen(Results results, bool is_brief);

}  // namespace limbsmith
