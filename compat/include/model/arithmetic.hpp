#pragma once

#include "model/quiche/arithmetic.hpp"
