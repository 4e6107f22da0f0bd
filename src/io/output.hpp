#pragma once

// What the writers share.

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/atomic_file.hpp"
#include "io/byte_order.hpp"
#include "io/gzip.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

/// Whether a name ends in .gz, in any case.
bool has_gzip_name(const std::filesystem::path& path);

/// An AtomicFile that gathers small pieces, and packs them if its name ends in .gz.
class Output {
 public:
  explicit Output(const std::filesystem::path& path);

  void append(std::string_view bytes);
  template <class T>
  void append_little_endian(T value) {
    const auto bytes = little_endian_bytes(value);
    append({bytes.data(), bytes.size()});
  }
  /// After this, a full disk can no longer stop `commit`.
  void finish();
  /// Finishes too.
  void commit();

 private:
  void write(std::string_view bytes);

  AtomicFile file_;
  std::optional<GzipWriter> gzip_;
  std::string pending_;
  bool is_finished_ = false;
};

/// Whether T holds `value` without rounding.
template <class T>
bool holds_exactly(long double value) {
  if (!std::isfinite(value)) return std::is_floating_point_v<T>;
  return value >= std::numeric_limits<T>::lowest() && value <= std::numeric_limits<T>::max() &&
         static_cast<T>(value) == value;
}

/// An array on the CPU as rows of real numbers. A vector is one column.
class Rows {
 public:
  /// `format` names the file in messages, as "a PLY file" does. Throws if the array is no table.
  Rows(const Array& array, std::string_view format);

  [[nodiscard]] std::int64_t count() const { return array_.rank() > 0 ? array_.shape()[0] : 1; }
  [[nodiscard]] std::int64_t width() const { return array_.rank() > 1 ? array_.shape()[1] : 1; }
  [[nodiscard]] DType dtype() const { return array_.dtype(); }
  /// Throws unless the shape is (n, 3).
  void require_points() const;

  /// A long double holds every 64-bit integer too.
  [[nodiscard]] long double at(std::int64_t row, std::int64_t column) const;
  /// Throws if T would change the value.
  template <class T>
  [[nodiscard]] T exactly(std::int64_t row, std::int64_t column) const {
    const long double value = at(row, column);
    if (!holds_exactly<T>(value)) fail_to_hold(dtype_of<T>(), row, column);
    return static_cast<T>(value);
  }
  /// With the digits that give the same number when they are read as float64.
  void append_text(std::int64_t row, std::int64_t column, std::string& text) const;

 private:
  [[noreturn]] void fail_to_hold(DType dtype, std::int64_t row, std::int64_t column) const;

  Array array_;
  std::string_view format_;
};

}  // namespace numkiln::io
