#pragma once

// Formulas on arrays, and the geometry of points. Each runs on the CPU, CUDA and OpenCL.

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "numkiln/execution.hpp"
#include "numkiln/export.hpp"
#include "numkiln/operand.hpp"

namespace numkiln {

/// Names and their values. Those that a formula does not use are ignored.
using Variables = std::vector<std::pair<std::string, Operand>>;

struct EvaluateOptions {
  /// Receives the result. It may be one of the variables, but must not overlap one otherwise.
  std::optional<Array> out{};
  Execution execution{};
};

/// The value of a formula such as "sin(x + y)", in one pass over memory, with NumPy's precedence,
/// broadcasting and promotion. Numbers, and CPU arrays without axes, go with arrays on any device.
NUMKILN_API Array evaluate(std::string_view formula, const Variables& variables = {},
                           const EvaluateOptions& options = {});

/// Points whose coordinates are held apart: `Planes{x, y, z}`. The coordinates broadcast.
struct Planes {
  Planes(std::initializer_list<Operand> each) : coordinates(each) {}
  explicit Planes(std::vector<Operand> each) : coordinates(std::move(each)) {}

  std::vector<Operand> coordinates;
};

/// Planes, or an array whose last axis holds the coordinates. A single point on the CPU goes with
/// points on any device.
using Points = std::variant<Array, Planes>;

struct GeometryOptions {
  std::optional<Array> out{};
  Execution execution{};
};

/// Euclidean. These three overflow or underflow only if the result does.
NUMKILN_API Array distance(const Points& a, const Points& b, const GeometryOptions& options = {});
NUMKILN_API Array norm(const Points& v, const GeometryOptions& options = {});
/// Within [-1, 1], or NaN if a vector is zero or not finite.
NUMKILN_API Array cos_angle(const Points& a, const Points& b, const GeometryOptions& options = {});

struct InterpOptions {
  /// The result at a position below 0 or above n - 1.
  Number outside = 0;
  std::optional<Array> out{};
  Execution execution{};
};

/// Interpolates `values` (..., n) linearly at the fractional indices `positions` (..., m). The
/// leading axes broadcast.
NUMKILN_API Array interp(const Array& values, const Array& positions,
                         const InterpOptions& options = {});

}  // namespace numkiln
