#include "io/byte_source.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/host_memory.hpp"
#include "core/interrupt.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "io/gzip.hpp"
#include "numkiln/error.hpp"

namespace numkiln::io {
namespace {

[[noreturn]] void fail_to_read(std::string_view name, std::string_view reason) {
  throw FileError(concat("cannot read ", name, ": ", reason));
}

int open_to_read(const std::filesystem::path& path) {
  // O_NONBLOCK keeps a named pipe without a writer from hanging the open. Files ignore it.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) fail_to_read(path.native(), std::generic_category().message(errno));
  return descriptor;
}

bool is_gzip(int descriptor) {
  std::string start(kGzipSignature.size(), '\0');
  return pread(descriptor, start.data(), start.size(), 0) > 0 && start == kGzipSignature;
}

}  // namespace

ByteSource::ByteSource(std::string name, int descriptor)
    : name_(std::move(name)), descriptor_(descriptor) {}

ByteSource::ByteSource(const std::filesystem::path& path)
    : ByteSource(path.string(), open_to_read(path)) {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    fail("it is not a regular file");
  }
  remaining_ = status.st_size;
  if (is_gzip(descriptor_)) {
    unpacked_ = gunzip(*this);
    remaining_ = std::ssize(*unpacked_);
  }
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
  if (unpacked_) {
    std::copy_n(unpacked_->end() - remaining_, bytes, next);
    remaining_ -= bytes;
    return;
  }
  while (bytes > 0) {
    check_interrupt();
    const ssize_t count = ::read(
        descriptor_, next, static_cast<std::size_t>(std::min(bytes, kFileBytesBetweenChecks)));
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

std::string_view ByteSource::read_rest() {
  const std::int64_t bytes = remaining_;
  if (unpacked_) return {unpacked_->end() - std::exchange(remaining_, 0), unpacked_->end()};
  rest_ = allocate(DType::kUInt8, {bytes});
  read(rest_.mutable_data(), bytes, "the rest");
  return {static_cast<const char*>(rest_.data()), static_cast<std::size_t>(bytes)};
}

std::string_view ByteSource::replace_rest(std::string text) {
  rest_ = {};
  return unpacked_.emplace(std::move(text));
}

Array ByteSource::allocate(DType dtype, const Shape& shape) const {
  if (!fits_host_memory(dtype, shape)) {
    fail(concat("an array of ", dtype, " with shape ", shape,
                " is larger than this machine's memory"));
  }
  return Array::empty(dtype, shape);
}

std::shared_ptr<const void> ByteSource::map_rest() const {
  if (unpacked_) return nullptr;
  const std::int64_t start = lseek(descriptor_, 0, SEEK_CUR);
  const auto bytes = static_cast<std::size_t>(start + remaining_);
  void* const mapped = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const std::shared_ptr<void> whole(mapped, [bytes](void* first) { munmap(first, bytes); });
  return {whole, static_cast<const char*>(mapped) + start};
}

void ByteSource::fail(std::string_view reason) const { fail_to_read(name_, reason); }

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLength = 32;
  std::string shown(text.substr(0, kLength));
  std::ranges::replace_if(shown, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return shown;
}

}  // namespace numkiln::io
