#pragma once

#include "judge/trace.hpp"
