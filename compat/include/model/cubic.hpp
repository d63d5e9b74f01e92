#pragma once

#include "model/quiche/cubic.hpp"
