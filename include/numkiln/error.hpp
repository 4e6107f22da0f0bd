#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "numkiln/export.hpp"

namespace numkiln {

/// The base of the library's errors. A message names the function, the rule and what came.
class NUMKILN_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A shape, an option or a value breaks a rule of the function.
class NUMKILN_API ArgumentError : public Error {
 public:
  using Error::Error;
};

/// An array has an element type that the function does not take.
class NUMKILN_API DTypeError : public Error {
 public:
  using Error::Error;
};

/// A device is absent, is the wrong one, or failed.
class NUMKILN_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// Host or device memory ran out. The library stays usable.
class NUMKILN_API OutOfMemoryError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written, or is not what its name says.
class NUMKILN_API FileError : public Error {
 public:
  using Error::Error;
};

/// The progress callback asked to stop.
class NUMKILN_API CancelledError : public Error {
 public:
  using Error::Error;
};

/// A system of a batch has no solution. If several fail, this is the first.
class NUMKILN_API LinAlgError : public Error {
 public:
  LinAlgError(const std::string& message, std::int64_t system, int info)
      : Error(message), system_(system), info_(info) {}

  /// The position of the system in the batch, counted in row-major order from 0.
  [[nodiscard]] std::int64_t system() const noexcept { return system_; }
  /// What the function's `_ex` twin reports for that system.
  [[nodiscard]] int info() const noexcept { return info_; }

 private:
  std::int64_t system_;
  int info_;
};

}  // namespace numkiln
