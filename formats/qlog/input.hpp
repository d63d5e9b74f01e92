#pragma once

#include <zlib.h>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace cubicheck::qlog {

// A window that slides over a file's bytes, decompressed. simdjson may read past its end.
class Input {
 public:
  // "-" is standard input. Throws InputError, as `extend` does.
  explicit Input(const std::string& path);

  [[nodiscard]] std::string_view window() const { return {buffer_.get() + start_, end_ - start_}; }
  // Where the window starts in the file.
  [[nodiscard]] std::size_t offset() const { return offset_; }
  // Makes the window longer, and may move it. False at the end of the file.
  bool extend();
  void consume(std::size_t bytes) {
    start_ += bytes;
    offset_ += bytes;
  }
  // The gzip stream stopped before its trailer.
  [[nodiscard]] bool is_cut() const { return is_cut_; }

 private:
  void make_room();
  void check_decompression();

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  // Not a vector: realloc grows a large block without holding it twice.
  std::unique_ptr<char, void (*)(void*)> buffer_{nullptr, std::free};
  std::size_t capacity_ = 0;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::size_t offset_ = 0;
  bool has_ended_ = false;
  bool is_cut_ = false;
};

}  // namespace cubicheck::qlog
