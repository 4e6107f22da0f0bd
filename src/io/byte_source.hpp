#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace numkiln::io {

/// A file read from front to back. It knows what is left, so that a format can refuse a header's
/// claims before it allocates for them.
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

  /// Throws a FileError that names the file.
  [[noreturn]] void fail(std::string_view reason) const;

 private:
  std::string name_;
  int descriptor_;
  std::int64_t remaining_ = 0;
};

}  // namespace numkiln::io
