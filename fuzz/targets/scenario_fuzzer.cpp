// Any bytes are a scenario or an InputError. What follows a zero byte is a `--sweep` argument.

#include "base/errors.hpp"
#include "formats/scenario.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace cubicheck;
  const std::string input{data, data + size};
  const std::size_t zero = input.find('\0');
  try {
    if (zero == std::string::npos) {
      static_cast<void>(formats::parse_scenario(input, "input"));
    } else {
      static_cast<void>(
          formats::parse_sweep(input.substr(0, zero), "input", {}, {input.substr(zero + 1)}));
    }
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
