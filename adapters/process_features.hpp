#pragma once

#include "formats/json_fields.hpp"
#include "model/event.hpp"

namespace cubicheck::adapters {

// What a process shows and takes, by its answer to a header. Throws InputError at a name that would
// otherwise be passed over, since the controller would then pass without that part being judged.
[[nodiscard]] Features features_in(const json::Value& answer);

}  // namespace cubicheck::adapters
