// Rivals that are not kernels of a table. They show as ratios, and have no rows of their own.
#pragma once

#include <map>
#include <string>

#include "pairs.h"
#include "workload.h"

namespace limbsmith {

inline const std::string kApart = "apart";

// By team:
//   openssl  BN_GF2m_mod_mul_arr and its relatives, on numbers that are converted beforehand
//   apart    for mul2 and muladd, the same back end's two muls, and its add
//   limit    as many independent multiplies as the kernel has, and nothing else
std::map<std::string, Loop> Baselines(const Contender& contender, Mode mode);

}  // namespace limbsmith
