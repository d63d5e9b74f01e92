#pragma once

#include "judge/examiner.hpp"
#include "network/subject.hpp"
#include "properties/judge.hpp"
