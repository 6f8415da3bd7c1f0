// The multiplier's limit: a kernel's multiply instructions, with nothing between them.
#pragma once

#include "support/kernel_table.h"
#include "workload.h"

namespace limbsmith {

// A call of the loop is one element's share of them. It is empty for a kernel in C.
Loop Limit(const table_kernel& row);

}  // namespace limbsmith
