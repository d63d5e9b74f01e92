#pragma once

#include <filesystem>
#include <string>
#include <vector>

// A folder of traces and fuzzer inputs. Every byte string is an input, so none can say which layout
// it is in: the folder does, by an empty file, which libFuzzer passes over, named `.layout-N`.
namespace cubicheck::formats {

inline constexpr int newest_corpus_layout = 2;

// If the folder names none: 1, or the newest if it has no inputs yet. Throws InputError if it names
// several, or one that is too new.
[[nodiscard]] int corpus_layout(const std::filesystem::path& folder);
// Makes the folder if need be, and has it name its layout.
void open_corpus(const std::filesystem::path& folder);

// The `.jsonl` files in and under `folder`, sorted.
[[nodiscard]] std::vector<std::string> traces_under(const std::string& folder);

}  // namespace cubicheck::formats
