#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace numkiln {

/// The value of an environment variable. An empty one counts as unset.
inline std::optional<std::string> environment(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): only ever read
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace numkiln
