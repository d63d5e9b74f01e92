#pragma once

#include "model/quiche/hystart.hpp"
