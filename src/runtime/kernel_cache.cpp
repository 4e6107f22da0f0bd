// An entry is one line, "numkiln kernel <checksum of the rest>", then the key, then the binary.

#include "runtime/kernel_cache.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <fstream>
#include <sstream>

#include "core/atomic_file.hpp"
#include "core/checksum.hpp"
#include "core/environment.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln::runtime {
namespace {

namespace fs = std::filesystem;

std::string first_line(std::string_view rest) {
  return concat("numkiln kernel ", checksum(rest), "\n");
}

/// The length ends the key, so that no key passes for the start of a longer one.
std::string framed(std::string_view key) { return concat(key.size(), "\n", key); }

/// Entries are code that will run, so only the user may have written them.
bool is_private_file(const fs::path& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> load(const fs::path& path, std::string_view key) {
  if (!is_private_file(path)) return std::nullopt;
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string entry = std::move(contents).str();
  const std::string_view rest = std::string_view(entry).substr(entry.find('\n') + 1);
  const std::string expected_key = framed(key);
  if (!entry.starts_with(first_line(rest)) || !rest.starts_with(expected_key)) return std::nullopt;
  return std::string(rest.substr(expected_key.size()));
}

void store(const fs::path& path, std::string_view key, std::string_view binary) {
  std::error_code ignored;
  if (create_directories(path.parent_path(), ignored)) {
    permissions(path.parent_path(), fs::perms::owner_all, ignored);
  }
  if (!is_private_file(path)) remove(path, ignored);
  try {
    const std::string rest = concat(framed(key), binary);
    AtomicFile file(path, S_IRUSR | S_IWUSR);
    file.write(first_line(rest));
    file.write(rest);
    file.commit_unsynced();
  } catch (const FileError&) {  // NOLINT(bugprone-empty-catch): the next process compiles again
  }
}

}  // namespace

KernelCache KernelCache::for_user() {
  if (const auto chosen = environment("NUMKILN_CACHE_DIR")) return KernelCache(fs::path(*chosen));
  // The XDG specification says to ignore a relative path.
  if (const auto xdg = environment("XDG_CACHE_HOME"); xdg && xdg->starts_with('/')) {
    return KernelCache(fs::path(*xdg) / "numkiln");
  }
  if (const auto home = environment("HOME")) return KernelCache(fs::path(*home) / ".cache/numkiln");
  return KernelCache(std::nullopt);
}

std::string KernelCache::get(std::string_view key, FunctionRef<std::string()> build) const {
  if (!directory_) return build();
  const fs::path path = *directory_ / concat(checksum(key), ".kernel");
  if (auto binary = load(path, key)) return *std::move(binary);
  std::string binary = build();
  store(path, key, binary);
  return binary;
}

}  // namespace numkiln::runtime
