#include "core/triplets.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <span>
#include <utility>

#include "core/float16.hpp"
#include "core/interrupt.hpp"
#include "core/row_major.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln {
namespace {

/// A boolean is read as a byte, since a file may hold others than 0 and 1.
template <class T>
using Element = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

template <class T>
std::span<const Element<T>> elements_of(const Array& row_major) {
  return {static_cast<const Element<T>*>(row_major.data()),
          static_cast<std::size_t>(row_major.size())};
}

void require_host_vector(std::string_view function, std::string_view name, const Array& array) {
  if (array.device() != Device::cpu()) {
    throw DeviceError(concat(function, ": ", name, " must be on the cpu, but is on ",
                             array.device(), "; bring it over with asarray"));
  }
  if (array.rank() != 1) {
    throw ArgumentError(
        concat(function, ": ", name, " must have one axis, but has shape ", array.shape()));
  }
}

Array checked_indices(std::string_view function, std::string_view name, const Array& given,
                      std::int64_t extent) {
  // An empty list has no type of its own.
  if (given.size() == 0) return Array::empty(DType::kInt64, {0});
  if (!is_integer(given.dtype())) {
    throw DTypeError(
        concat(function, ": ", name, " must hold integers, but holds ", given.dtype()));
  }
  const Array packed = as_row_major(given);
  const Array indices =
      given.dtype() == DType::kInt64 ? packed : Array::empty(DType::kInt64, given.shape());
  visit_dtype(given.dtype(), [&]<class T>(T) {
    if constexpr (std::is_integral_v<T>) {
      const auto all = elements_of<T>(packed);
      constexpr bool kWidens = !std::is_same_v<T, std::int64_t>;
      auto* const wide = kWidens ? indices.mutable_data<std::int64_t>() : nullptr;
      for (std::int64_t at = 0; at < std::ssize(all); ++at) {
        check_interrupt_at(at);
        if (std::cmp_less(all[at], 0) || std::cmp_greater_equal(all[at], extent)) {
          throw ArgumentError(concat(function, ": ", name, " must be at least 0 and below ", extent,
                                     ", but ", name, "[", at, "] is ", all[at]));
        }
        if constexpr (kWidens)
          wide[at] =
              static_cast<std::int64_t>(static_cast<std::make_unsigned_t<Element<T>>>(all[at]));
      }
    }
  });
  return indices;
}

/// By calloc, so that the pages without an entry take no memory until they are written.
Array zeros(DType dtype, const Shape& shape) {
  const auto bytes = checked_bytes(dtype, shape);
  const std::shared_ptr<void> block(
      bytes ? std::calloc(std::max<std::int64_t>(*bytes, 1), 1) : nullptr, std::free);
  if (!block) {
    throw OutOfMemoryError(
        concat("to_dense: there is too little memory for ", dtype, " of shape ", shape));
  }
  return Array::borrow(block.get(), dtype, shape, {.owner = block});
}

/// False if the sum overflows.
template <class T>
bool add_to(Element<T>& sum, Element<T> value) {
  if constexpr (std::is_same_v<T, bool>) {
    sum = sum != 0 || value != 0;
  } else if constexpr (std::is_integral_v<T>) {
    return !__builtin_add_overflow(sum, value, &sum);
  } else if constexpr (std::is_same_v<T, Float16>) {
    sum = to_float16(double{to_float(sum)} + to_float(value));
  } else {
    sum += value;
  }
  return true;
}

}  // namespace

Triplets checked(std::string_view function, const Triplets& triplets) {
  const auto& [shape, rows, columns, values] = triplets;
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0) {
    throw ArgumentError(
        concat(function, ": the shape must be the numbers of rows and columns, but is ", shape));
  }
  require_host_vector(function, "rows", rows);
  require_host_vector(function, "columns", columns);
  require_host_vector(function, "values", values);
  if (rows.size() != values.size() || columns.size() != values.size()) {
    throw ArgumentError(concat(function, ": rows, columns and values must have one length, but ",
                               "have ", rows.size(), ", ", columns.size(), " and ", values.size()));
  }
  return {shape, checked_indices(function, "rows", rows, shape[0]),
          checked_indices(function, "columns", columns, shape[1]), as_row_major(values)};
}

Array Triplets::to_dense() const {
  const Triplets entries = checked("to_dense", *this);
  const auto* const row = entries.rows.data<std::int64_t>();
  const auto* const column = entries.columns.data<std::int64_t>();
  const Array dense = zeros(values.dtype(), shape);
  visit_with_float16(values.dtype(), [&]<class T>(T) {
    auto* const sums = static_cast<Element<T>*>(dense.mutable_data());
    const auto all = elements_of<T>(entries.values);
    for (std::int64_t at = 0; at < std::ssize(all); ++at) {
      check_interrupt_at(at);
      if (add_to<T>(sums[row[at] * shape[1] + column[at]], all[at])) continue;
      throw ArgumentError(concat("to_dense: the sum of the entries at ", Shape{row[at], column[at]},
                                 " must fit ", values.dtype(), ", but overflows"));
    }
  });
  return dense;
}

Triplets nonzeros_of(const Array& matrix) {
  const Array packed = as_row_major(matrix);
  return visit_with_float16(matrix.dtype(), [&]<class T>(T) {
    const auto all = elements_of<T>(packed);
    const auto is_entry = [](Element<T> value) { return widened(value) != widened(Element<T>{}); };
    const Shape length{std::ranges::count_if(all, is_entry)};
    const Triplets entries{matrix.shape(), Array::empty(DType::kInt64, length),
                           Array::empty(DType::kInt64, length),
                           Array::empty(matrix.dtype(), length)};
    auto* row = entries.rows.mutable_data<std::int64_t>();
    auto* column = entries.columns.mutable_data<std::int64_t>();
    auto* value = static_cast<Element<T>*>(entries.values.mutable_data());
    for (std::int64_t at = 0; at < std::ssize(all); ++at) {
      check_interrupt_at(at);
      if (!is_entry(all[at])) continue;
      *row++ = at / matrix.shape()[1];
      *column++ = at % matrix.shape()[1];
      *value++ = all[at];
    }
    return entries;
  });
}

}  // namespace numkiln
