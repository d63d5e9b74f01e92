#pragma once

#include "model/quiche/model_controller.hpp"
