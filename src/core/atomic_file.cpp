#include "core/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/interrupt.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln {
namespace {

constexpr const char* kOpenFiles = "/proc/self/fd/";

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

  // A file without a name goes with the process, however that ends. Not every file system has them.
  if (access(kOpenFiles, X_OK) == 0) {
    descriptor_ =
        open((target_.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
  }
  if (descriptor_ < 0) {
    take_name([&](const char* name) {
      return descriptor_ = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    });
  }
  if (replaces) fchmod(descriptor_, existing.st_mode & ACCESSPERMS);
}

void AtomicFile::take_name(FunctionRef<int(const char*)> create) {
  static std::atomic<unsigned> serial{0};
  while (temporary_.empty()) {
    auto name = target_.parent_path() / concat(".numkiln-", getpid(), "-", serial++, ".tmp");
    if (create(name.c_str()) >= 0) {
      temporary_ = std::move(name);
    } else if (errno != EEXIST) {
      fail(errno);
    }
  }
}

AtomicFile::~AtomicFile() {
  if (descriptor_ >= 0) close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    check_interrupt();
    const ssize_t written = ::write(descriptor_, bytes.data(),
                                    std::min<std::size_t>(bytes.size(), kFileBytesBetweenChecks));
    if (written < 0 && errno != EINTR) fail(errno);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void AtomicFile::sync() const {
  // EINVAL: the file system has nothing to sync.
  if (fsync(descriptor_) != 0 && errno != EINVAL) fail(errno);
}

void AtomicFile::commit() {
  sync();
  commit_unsynced();
}

void AtomicFile::commit_unsynced() {
  take_name([&](const char* name) {
    return linkat(AT_FDCWD, concat(kOpenFiles, descriptor_).c_str(), AT_FDCWD, name,
                  AT_SYMLINK_FOLLOW);
  });
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_.clear();
}

void AtomicFile::fail(int error_number) const {
  throw FileError(
      concat("cannot write ", name_.string(), ": ", std::generic_category().message(error_number)));
}

}  // namespace numkiln
