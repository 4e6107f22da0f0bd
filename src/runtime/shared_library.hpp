#pragma once

#include <optional>
#include <string>

namespace numkiln::runtime {

/// A library that is opened on first use, so that numkiln loads without it. It stays loaded.
class SharedLibrary {
 public:
  static std::optional<SharedLibrary> open(const std::string& name);

  /// Throws DeviceError if the library lacks the function.
  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find(name));
  }

  /// Null if the library lacks the function.
  template <class Function>
  void bind_if_present(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find_or_null(name));
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* find(const char* name) const;
  void* find_or_null(const char* name) const;

  void* handle_;
};

}  // namespace numkiln::runtime
