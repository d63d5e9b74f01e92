#pragma once

#include <sys/types.h>

#include <array>

namespace cubicheck::os {

// Runs `command` through `sh -c`, on these three standard streams, under a keeper process, and
// returns the keeper's id, or -1 with errno set.
//
// The keeper kills the command and all of its descendants once the command exits, the keeper gets
// SIGTERM, or the calling process dies, however it dies. Its exit status is the command's, as a
// shell would give it.
[[nodiscard]] pid_t start_kept(const char* command, const std::array<int, 3>& streams);

}  // namespace cubicheck::os
