#pragma once

#include "model/quiche/state.hpp"
