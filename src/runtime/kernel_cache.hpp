#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "core/function_ref.hpp"

namespace numkiln::runtime {

/// Compiled kernels on disk. An entry holds its whole key and a checksum, so a stale or damaged one
/// is rebuilt and never run. Trouble with the directory costs only time.
class KernelCache {
 public:
  /// Without a directory, nothing is kept.
  explicit KernelCache(std::optional<std::filesystem::path> directory)
      : directory_(std::move(directory)) {}

  /// NUMKILN_CACHE_DIR, else `numkiln` in the XDG cache.
  static KernelCache for_user();

  /// The binary stored under `key`, which must hold all that it depends on; else that of `build`.
  [[nodiscard]] std::string get(std::string_view key, FunctionRef<std::string()> build) const;

 private:
  std::optional<std::filesystem::path> directory_;
};

}  // namespace numkiln::runtime
