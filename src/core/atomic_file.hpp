#pragma once

#include <sys/types.h>

#include <cstdio>
#include <filesystem>
#include <string_view>

#include "core/function_ref.hpp"

namespace numkiln {

/// A file that appears whole or not at all: it is written beside its place and renamed into it.
/// Every failure is a FileError, and leaves what was there before.
class AtomicFile {
 public:
  /// A new file gets `mode` less the umask; one that is replaced keeps its own.
  explicit AtomicFile(const std::filesystem::path& path, mode_t mode = 0666);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  /// Waits until the disk has it.
  void sync() const;
  /// Puts the file in its place. Without this call, nothing is left.
  void commit();
  /// The same without waiting for the disk, for a file that may be lost in a power cut.
  void commit_unsynced();

 private:
  /// Sets `temporary_`, unless it is set, to a free name that `create` succeeds with.
  void take_name(FunctionRef<int(const char*)> create);
  [[noreturn]] void fail(int error_number) const;

  std::filesystem::path name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
};

}  // namespace numkiln
