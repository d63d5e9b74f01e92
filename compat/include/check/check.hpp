#pragma once

#include "commands/check/check.hpp"
#include "properties/judge.hpp"
