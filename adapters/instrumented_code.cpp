#include "adapters/instrumented_code.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <memory>
#include <regex>

namespace cubicheck::adapters {
namespace {

// An entry of the table that has one for each counter.
struct Edge {
  std::uintptr_t address;
  std::uintptr_t flags;
};
constexpr std::uintptr_t opens_function = 1;

// What a library's file says, with the addresses at which it is loaded.
struct Layout {
  std::span<const std::uint8_t> counters;
  std::span<const Edge> edges;
  std::map<std::uintptr_t, std::string> symbols;
};

// The C library's own structures serve, since the loader has accepted the file. With libelf, a
// project that builds cubicheck as a part would need one more package than it did.
class ElfFile {
 public:
  using Section = ElfW(Shdr);

  explicit ElfFile(const char* path) : file_(path), size_(std::filesystem::file_size(path)) {
    const ElfW(Ehdr) header = read<ElfW(Ehdr)>(0, sizeof header).at(0);
    sections = read<Section>(header.e_shoff, header.e_shnum * sizeof(Section));
    section_names = strings_of(header.e_shstrndx);
  }

  template <class T>
  std::vector<T> read(std::size_t offset, std::size_t bytes) {
    std::vector<T> items(std::min(bytes, size_ - std::min(offset, size_)) / sizeof(T));
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(reinterpret_cast<char*>(items.data()), std::ssize(std::as_bytes(std::span{items})));
    return items;
  }

  std::vector<char> strings_of(std::size_t index) {
    const Section table = index < sections.size() ? sections[index] : Section{};
    std::vector<char> strings = read<char>(table.sh_offset, table.sh_size);
    strings.push_back('\0');
    return strings;
  }

  std::vector<Section> sections;
  std::vector<char> section_names;

 private:
  std::ifstream file_;
  std::size_t size_;
};

std::string_view string_at(const std::vector<char>& strings, std::size_t offset) {
  return &strings[std::min(offset, strings.size() - 1)];
}

Layout layout_of(const link_map& library) {
  ElfFile file{library.l_name};
  Layout layout;
  for (const ElfFile::Section& section : file.sections) {
    const std::string_view name = string_at(file.section_names, section.sh_name);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives the base as a number.
    const void* start = reinterpret_cast<const void*>(library.l_addr + section.sh_addr);
    if (name == "__sancov_cntrs") {
      layout.counters = {static_cast<const std::uint8_t*>(start), section.sh_size};
    } else if (name == "__sancov_pcs") {
      layout.edges = {static_cast<const Edge*>(start), section.sh_size / sizeof(Edge)};
    }
  }
  for (const ElfFile::Section& section : file.sections) {
    if (!layout.edges.empty() && (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)) {
      const std::vector<char> names = file.strings_of(section.sh_link);
      for (const auto& symbol : file.read<ElfW(Sym)>(section.sh_offset, section.sh_size)) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
          layout.symbols[library.l_addr + symbol.st_value] = string_at(names, symbol.st_name);
        }
      }
    }
  }
  return layout;
}

// Of C++ and of Rust, in either of its manglings.
bool is_of_standard_library(const std::string& symbol) {
  static const std::regex theirs{
      R"(^_ZZ?N?K?(St|S[absiod]|9__gnu_cxx)|^__(clang|cxx|rust)|^_GLOBAL_)"
      R"(|^_ZN(4core|5alloc|3std|\d+_\$LT\$[^.]*(core|alloc|std)\.\.))"
      R"(|^_R\w*?C(s\w+?_)?(4core|5alloc|3std))"};
  return std::regex_search(symbol, theirs);
}

std::string readable_name(const std::string& symbol) {
  const std::unique_ptr<char, decltype(&std::free)> name{
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free};
  // Rust ends a name in a hash, and a compiler may number its copies.
  static const std::regex noise{R"(::h[0-9a-f]{16}.*|\.(llvm\.)?\d+$|\(anonymous namespace\)::)"};
  return std::regex_replace(name ? name.get() : symbol, noise, "");
}

}  // namespace

judge::InstrumentedCode instrumented_code_at(const void* address) {
  Dl_info unused;
  void* found = nullptr;
  if (dladdr1(address, &unused, &found, RTLD_DL_LINKMAP) == 0) {
    return {};
  }
  const link_map& library = *static_cast<const link_map*>(found);
  Layout layout = layout_of(library);
  if (layout.counters.size() != layout.edges.size()) {
    return {};
  }
  judge::InstrumentedCode code{layout.counters};
  bool is_users = false;
  for (std::size_t i = 0; i < layout.edges.size(); ++i) {
    if (const auto& [start, flags] = layout.edges[i]; (flags & opens_function) != 0) {
      const std::string& symbol = layout.symbols[start];
      is_users = !is_of_standard_library(symbol);
      if (is_users) {
        code.functions.push_back({symbol.empty() ? fmt::format("at {:#x}", start - library.l_addr)
                                                 : readable_name(symbol),
                                  i});
      }
    }
    if (is_users) {
      ++code.functions.back().edges;
    }
  }
  return code;
}

}  // namespace cubicheck::adapters
