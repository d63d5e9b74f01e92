#pragma once

#include <string>
#include <string_view>

namespace cubicheck::os {

// Writes `content` into `folder`, as `stem`, a tag made from the content, and `extension`, so that
// it never replaces a different file. Returns the path.
[[nodiscard]] std::string save_evidence(const std::string& folder, std::string_view stem,
                                        std::string_view extension, std::string_view content);

// A program's output, fit for an error message: its last lines, indented, with control characters
// made harmless.
[[nodiscard]] std::string quoted_output(std::string_view output);

}  // namespace cubicheck::os
