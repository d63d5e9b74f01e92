#pragma once

#include "judge/trace.hpp"
#include "network/subject.hpp"
