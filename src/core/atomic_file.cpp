#include "core/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln {
namespace {

/// Where a chain of symbolic links ends, whether or not a file is there yet.
std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int kMaxLinks = 40;
  std::error_code error;
  for (int link = 0; link < kMaxLinks && is_symlink(path, error); ++link) {
    path = path.parent_path() / read_symlink(path, error);
  }
  return path;
}

}  // namespace

AtomicFile::AtomicFile(const std::filesystem::path& path, mode_t mode)
    : name_(path), target_(follow_links(path)) {
  struct stat existing{};
  const bool replaces = stat(target_.c_str(), &existing) == 0;
  if (!replaces && errno != ENOENT) fail(errno);
  if (replaces && !S_ISREG(existing.st_mode)) {
    throw FileError(concat("cannot write ", name_.string(), ": it is not a regular file"));
  }
  // A rename would get round a file's own write protection.
  if (replaces && access(target_.c_str(), W_OK) != 0) fail(errno);

  static std::atomic<unsigned> serial{0};
  while (descriptor_ < 0) {
    temporary_ = target_.parent_path() / concat(".numkiln-", getpid(), "-", serial++, ".tmp");
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor_ < 0 && errno != EEXIST) fail(errno);
  }
  if (replaces) fchmod(descriptor_, existing.st_mode & ACCESSPERMS);
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void AtomicFile::commit() {
  // EINVAL: the file system has nothing to sync.
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail(errno);
  commit_unsynced();
}

void AtomicFile::commit_unsynced() {
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void AtomicFile::fail(int error_number) const {
  throw FileError(
      concat("cannot write ", name_.string(), ": ", std::generic_category().message(error_number)));
}

}  // namespace numkiln
