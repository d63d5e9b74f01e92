#pragma once

#include "judge/result.hpp"
#include "network/subject.hpp"
