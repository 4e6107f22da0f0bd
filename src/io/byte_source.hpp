#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "numkiln/array.hpp"

namespace numkiln::io {

/// A file read from front to back, unpacked first if it is gzip. It knows what is left, so that a
/// format can refuse a header's claims before it allocates for them.
class ByteSource {
 public:
  explicit ByteSource(const std::filesystem::path& path);
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  ~ByteSource();

  [[nodiscard]] std::int64_t remaining() const { return remaining_; }

  /// Fails unless `bytes` are left. `what` names them in the message.
  void require(std::int64_t bytes, std::string_view what) const;
  void read(void* destination, std::int64_t bytes, std::string_view what);
  std::string read_text(std::int64_t bytes, std::string_view what);
  /// It lives as long as this.
  std::string_view read_rest();
  /// Takes a text in the place of what `read_rest` gave.
  std::string_view replace_rest(std::string text);

  /// Fails if the machine has too little memory for it. A header may claim any shape.
  [[nodiscard]] Array allocate(DType dtype, const Shape& shape) const;

  /// The rest, read-only and fetched by the system as it is used. Null for a compressed file, or if
  /// the system cannot.
  [[nodiscard]] std::shared_ptr<const void> map_rest() const;

  /// Throws a FileError that names the file.
  [[noreturn]] void fail(std::string_view reason) const;

 private:
  /// Leaves the descriptor to the destructor, even if the public constructor goes on to throw.
  ByteSource(std::string name, int descriptor);

  std::string name_;
  int descriptor_;
  std::int64_t remaining_ = 0;
  std::optional<std::string> unpacked_;
  Array rest_;
};

/// The start of a text from a file, safe to show on a terminal.
std::string excerpt(std::string_view text);

}  // namespace numkiln::io
