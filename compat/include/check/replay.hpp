#pragma once

#include "commands/replay/replay.hpp"
