#pragma once

#include "judge/result.hpp"
