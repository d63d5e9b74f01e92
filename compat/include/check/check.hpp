#pragma once

#include "commands/check/check.hpp"
#include "network/subject.hpp"
#include "properties/judge.hpp"
