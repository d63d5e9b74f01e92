#include "check/proofs.hpp"

namespace cubicheck {

std::vector<Result> prove_all(const Subject&, const Criteria&, const CheckOptions&) { return {}; }

}  // namespace cubicheck
