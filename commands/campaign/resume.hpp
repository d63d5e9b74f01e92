#pragma once

#include "commands/campaign/campaign.hpp"
#include "commands/campaign/folder.hpp"

namespace cubicheck::campaign {

// Where a run starts from.
struct Start {
  // It has a record for this shard and seed, with the budget that is left.
  Ledger ledger;
  Findings findings;
  // Without the properties that do not apply to the subject.
  Criteria criteria;
};

// Reads the folder, which may be new. Throws InputError if this run does not belong in it.
[[nodiscard]] Start resume(const Folder& folder, const judge::Subject& subject,
                           const Criteria& criteria, const Options& options);

}  // namespace cubicheck::campaign
