#pragma once

#include <filesystem>
#include <string>
#include <vector>

// A folder of traces and fuzzer inputs. It names the layout of its inputs by an empty file, which
// libFuzzer passes over: `.layout-N`. One that names none is in layout 1.
namespace cubicheck::formats {

// Makes the folder if need be, and has it name layout 3, in which the inputs of layouts 1 and 2
// keep their meaning. Throws InputError if it names a newer one.
void open_corpus(const std::filesystem::path& folder);

// The `.jsonl` files in and under `folder`, sorted.
[[nodiscard]] std::vector<std::string> traces_under(const std::string& folder);

}  // namespace cubicheck::formats
