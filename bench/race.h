// Times each kernel beside its rivals.
#pragma once

#include "pairs.h"
#include "ranking.h"
#include "workload.h"

namespace limbsmith {

// Cycles a call, and the median ratio of each rival team's time to the contender's. It is measured
// on the first request, and remembered.
const Score& Race(const Contender& contender, Mode mode, const CycleClock& clock);

}  // namespace limbsmith
