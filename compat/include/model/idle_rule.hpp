#pragma once

#include "model/quiche/idle_rule.hpp"
