#pragma once

#include "judge/result.hpp"
#include "network/trace.hpp"

namespace cubicheck {

using Budget = judge::Tally;

}  // namespace cubicheck
