#pragma once

#include "judge/examiner.hpp"
#include "properties/judge.hpp"
