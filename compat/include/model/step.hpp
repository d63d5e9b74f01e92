#pragma once

#include "model/quiche/step.hpp"
