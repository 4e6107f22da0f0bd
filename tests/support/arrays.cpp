#include "support/arrays.hpp"

#include <cstring>
#include <numeric>

#include "core/buffer.hpp"
#include "core/dtypes.hpp"
#include "core/float16.hpp"
#include "core/shapes.hpp"

namespace numkiln::testing {
namespace {

std::int64_t offset_of(std::int64_t position, const Shape& shape, const Strides& strides) {
  const Shape indices = unravel(position, shape);
  return std::inner_product(indices.begin(), indices.end(), strides.begin(), std::int64_t{0});
}

}  // namespace

Array make_array(DType dtype, const Shape& shape, const std::vector<Exact>& values, Device device) {
  const Array array = Array::empty(dtype, shape);
  if (std::ssize(values) != array.size())
    throw std::logic_error("the values do not fill the shape");
  visit_with_float16(dtype, [&]<class T>(T) {
    std::ranges::transform(values, static_cast<T*>(array.mutable_data()), [](Exact value) {
      if constexpr (kIsComplex<T>) {
        return static_cast<T>(value);
      } else if constexpr (std::is_same_v<T, Float16>) {
        return to_float16(static_cast<double>(value.real()));
      } else {
        return static_cast<T>(value.real());
      }
    });
  });
  return asarray(array, device);
}

std::vector<Exact> values_of(const Array& array) {
  const Array host = asarray(array, Device::cpu());
  std::vector<Exact> values(static_cast<std::size_t>(host.size()));
  const bool contiguous = host.is_contiguous();
  visit_with_float16(host.dtype(), [&]<class T>(T value) {
    for (std::int64_t at = 0; at < std::ssize(values); ++at) {
      const std::int64_t offset = contiguous ? at : offset_of(at, host.shape(), host.strides());
      std::memcpy(&value, static_cast<const char*>(host.data()) + offset * size_of(host.dtype()),
                  sizeof value);
      values[at] = static_cast<Exact>(widened(value));
    }
  });
  return values;
}

std::vector<int> integers_of(const Array& array) {
  std::vector<int> integers;
  for (const Exact value : values_of(array)) integers.push_back(static_cast<int>(value.real()));
  return integers;
}

Array poisoned(DType dtype, const Shape& shape, Device device) {
  const Array host = Array::empty(dtype, shape);
  std::memset(host.mutable_data(), 0xFF, static_cast<std::size_t>(bytes_of(dtype, shape)));
  return asarray(host, device);
}

Execution poisoning(DeviceChoice device) {
  return {.device = std::move(device), .allocate = poisoned};
}

Scrambled scramble(const Array& host, Device device, workloads::Random& random) {
  const Shape& shape = host.shape();
  std::vector<int> axes(static_cast<std::size_t>(host.rank()));
  std::iota(axes.rbegin(), axes.rend(), 0);
  if (random.below(2) == 0) {
    for (int axis = host.rank() - 1; axis > 0; --axis)
      std::swap(axes[axis], axes[random.below(axis + 1)]);
  }
  Strides strides = shape;
  std::int64_t first = random.below(3);
  std::int64_t span = random.below(4) == 0 ? 2 : 1;
  for (const int axis : axes) {
    const bool reversed = random.below(5) == 0;
    strides[axis] = reversed ? -span : span;
    if (reversed) first += span * (shape[axis] - 1);
    span = span * shape[axis] + (random.below(2) == 0 ? 0 : random.below(4));
  }

  const Array whole = poisoned(host.dtype(), {span + 8}, Device::cpu());
  const std::int64_t size = size_of(host.dtype());
  for (std::int64_t at = 0; at < host.size(); ++at) {
    std::memcpy(
        static_cast<char*>(whole.mutable_data()) + (first + offset_of(at, shape, strides)) * size,
        static_cast<const char*>(host.data()) + offset_of(at, shape, host.strides()) * size,
        static_cast<std::size_t>(size));
  }
  const Array placed = asarray(whole, device);
  return {detail::ArrayAccess::view(placed, shape, strides, first), placed};
}

Array misaligned(const Array& host, Device device) {
  const std::int64_t bytes = bytes_of(host.dtype(), host.shape());
  const Array shifted = poisoned(DType::kUInt8, {bytes + 1}, Device::cpu());
  std::memcpy(shifted.mutable_data<std::uint8_t>() + 1, host.data(),
              static_cast<std::size_t>(bytes));
  const auto owner = std::make_shared<Array>(asarray(shifted, device));
  return Array::borrow(owner->mutable_data<std::uint8_t>() + 1, host.dtype(), host.shape(),
                       {.device = device, .owner = owner});
}

bool is_nan(Exact value) { return std::isnan(value.real()) || std::isnan(value.imag()); }

::testing::AssertionResult identical(const Array& actual, const Array& expected) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    return ::testing::AssertionFailure() << concat(actual.dtype(), actual.shape(), " is not ",
                                                   expected.dtype(), expected.shape());
  }
  const std::vector<Exact> got = values_of(actual);
  const std::vector<Exact> wanted = values_of(expected);
  for (std::size_t at = 0; at < got.size(); ++at) {
    if (got[at] != wanted[at] && !(is_nan(got[at]) && is_nan(wanted[at]))) {
      return ::testing::AssertionFailure()
             << "element " << at << " is " << got[at] << ", not " << wanted[at];
    }
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult close(const std::vector<Exact>& actual,
                                 const std::vector<Exact>& expected, double tolerance) {
  if (actual.size() != expected.size()) return ::testing::AssertionFailure() << "the sizes differ";
  long double largest = 0;
  for (const Exact value : expected) largest = std::max(largest, std::abs(value));
  for (std::size_t at = 0; at < actual.size(); ++at) {
    if (!(std::abs(actual[at] - expected[at]) <= tolerance * largest)) {
      return ::testing::AssertionFailure()
             << "element " << at << " is " << actual[at] << ", not " << expected[at];
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace numkiln::testing
