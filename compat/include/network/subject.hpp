#pragma once

#include "judge/subject.hpp"
