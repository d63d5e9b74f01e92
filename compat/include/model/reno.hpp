#pragma once

#include "model/quiche/reno.hpp"
