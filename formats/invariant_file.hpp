#pragma once

#include <string>
#include <vector>

// The lemmas that a proof of a user's code used, one a line.
namespace cubicheck::formats {

// None if the path is empty, or names no file yet. Throws InputError at a file of another kind,
// which would otherwise be overwritten.
[[nodiscard]] std::vector<std::string> read_invariant_file(const std::string& path);
void write_invariant_file(const std::string& path, const std::vector<std::string>& lemmas);

}  // namespace cubicheck::formats
