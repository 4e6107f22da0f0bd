#include "runtime/shared_library.hpp"

#include <dlfcn.h>

#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln::runtime {

std::optional<SharedLibrary> SharedLibrary::open(const std::string& name) {
  void* const handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return std::nullopt;
  return SharedLibrary(handle);
}

void* SharedLibrary::find_or_null(const char* name) const { return dlsym(handle_, name); }

void* SharedLibrary::find(const char* name) const {
  void* const symbol = find_or_null(name);
  if (symbol == nullptr) throw DeviceError(concat("a GPU library is too old: it lacks ", name));
  return symbol;
}

}  // namespace numkiln::runtime
