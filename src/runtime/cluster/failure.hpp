#pragma once

// An error in a form that can pass between ranks.

#include <cstdint>
#include <exception>
#include <string>

namespace numkiln::runtime {

struct Failure {
  /// python/numkiln/_ranks.py has the same order.
  enum class Kind : std::uint8_t {
    kOther,
    kArgument,
    kDType,
    kDevice,
    kOutOfMemory,
    kFile,
    kCancelled,
    kLinAlg,
  };
  struct Header {
    Kind kind;
    // As in LinAlgError.
    int info;
    std::int64_t system;
    std::size_t message_size;
  };

  static Failure of(const std::exception_ptr& error);
  [[noreturn]] void raise() const;

  Header header{};
  std::string message{};
};

}  // namespace numkiln::runtime
