#pragma once

#include "judge/subject.hpp"

namespace cubicheck {

using judge::model_subject;
using judge::Subject;

}  // namespace cubicheck
