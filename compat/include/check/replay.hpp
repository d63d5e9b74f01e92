#pragma once

#include "commands/replay/replay.hpp"
#include "network/subject.hpp"
