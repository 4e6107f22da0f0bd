#include "io/byte_source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln::io {

// O_NONBLOCK keeps a named pipe without a writer from hanging the open. Files ignore it.
ByteSource::ByteSource(const std::filesystem::path& path)
    : name_(path.string()), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail(std::generic_category().message(errno));
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail("it is not a regular file");
  }
  remaining_ = status.st_size;
}

ByteSource::~ByteSource() { close(descriptor_); }

void ByteSource::require(std::int64_t bytes, std::string_view what) const {
  if (bytes > remaining_) {
    fail(concat("the file is cut off: ", what, " takes ", bytes, " bytes, but only ", remaining_,
                " are left"));
  }
}

void ByteSource::read(void* destination, std::int64_t bytes, std::string_view what) {
  require(bytes, what);
  auto* next = static_cast<char*>(destination);
  while (bytes > 0) {
    const ssize_t count = ::read(descriptor_, next, static_cast<std::size_t>(bytes));
    if (count == 0) fail("the file was cut off while it was being read");
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(std::generic_category().message(errno));
    next += count;
    bytes -= count;
    remaining_ -= count;
  }
}

std::string ByteSource::read_text(std::int64_t bytes, std::string_view what) {
  require(bytes, what);
  std::string text(static_cast<std::size_t>(bytes), '\0');
  read(text.data(), bytes, what);
  return text;
}

void ByteSource::fail(std::string_view reason) const {
  throw FileError(concat("cannot read ", name_, ": ", reason));
}

}  // namespace numkiln::io
