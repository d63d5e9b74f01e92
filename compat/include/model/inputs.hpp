#pragma once

#include "model/quiche/inputs.hpp"
