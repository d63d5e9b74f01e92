#pragma once

#include "properties/monitor_set.hpp"

namespace cubicheck {

using Finding = RunResult;
using Judge = MonitorSet;

}  // namespace cubicheck
