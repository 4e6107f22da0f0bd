#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string>

#include "numkiln/export.hpp"

namespace numkiln {

/// One 64-bit number for each axis of an array. It never allocates, which keeps small calls cheap.
class NUMKILN_API Shape {
 public:
  static constexpr int kMaxRank = 16;

  // Only the values in use are ever set or copied: a call copies dozens of shapes.
  Shape() noexcept { std::fill_n(values_.begin(), kUsualRank, 0); }
  Shape(const Shape& other) noexcept { *this = other; }
  Shape& operator=(const Shape& other) noexcept {
    if (this == &other) return *this;
    std::memcpy(values_.data(), other.values_.data(), kUsualRank * sizeof(std::int64_t));
    if (other.size_ > kUsualRank) std::ranges::copy(other, values_.begin());
    size_ = other.size_;
    return *this;
  }
  ~Shape() = default;
  Shape(std::initializer_list<std::int64_t> values)
      : Shape(std::span(values.begin(), values.size())) {}
  explicit Shape(std::span<const std::int64_t> values);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const std::int64_t* begin() const { return values_.data(); }
  [[nodiscard]] const std::int64_t* end() const { return values_.data() + size_; }
  std::int64_t operator[](int axis) const { return values_[static_cast<std::size_t>(axis)]; }
  std::int64_t& operator[](int axis) { return values_[static_cast<std::size_t>(axis)]; }

  /// Adds an axis. Throws ArgumentError beyond kMaxRank.
  void push_back(std::int64_t value);

  friend bool operator==(const Shape& left, const Shape& right) {
    return std::ranges::equal(left, right);
  }

 private:
  static constexpr int kUsualRank = 4;

  std::array<std::int64_t, kMaxRank> values_;
  int size_ = 0;
};

/// The step along each axis, in elements. It may be negative or zero.
using Strides = Shape;

/// As Python prints a tuple: "(1000, 6, 5)".
NUMKILN_API std::string to_string(const Shape& shape);

}  // namespace numkiln
