#include "runtime/cpu/copy.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "core/dtypes.hpp"
#include "core/float16.hpp"
#include "core/strided_walk.hpp"
#include "runtime/cpu/parallel_for.hpp"

namespace numkiln::cpu {
namespace {

/// Steps are in bytes. Elements move by memcpy because they may be misaligned.
using RunCopier = void (*)(const char* from, std::int64_t from_step, char* to, std::int64_t to_step,
                           std::int64_t length);

template <std::int64_t Size>
void copy_run(const char* from, std::int64_t from_step, char* to, std::int64_t to_step,
              std::int64_t length) {
  if (from_step == Size && to_step == Size) {
    std::memcpy(to, from, static_cast<std::size_t>(length * Size));
    return;
  }
  for (std::int64_t index = 0; index < length; ++index) {
    std::memcpy(to + index * to_step, from + index * from_step, Size);
  }
}

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_integral_v<To>) {
    // Saturates: a wrapped index could pass for a valid one.
    using Limits = std::numeric_limits<To>;
    if (std::cmp_less(value, Limits::min())) return Limits::min();
    return std::cmp_greater(value, Limits::max()) ? Limits::max() : static_cast<To>(value);
  } else if constexpr (std::is_same_v<To, Float16>) {
    return to_float16(static_cast<double>(value));
  } else if constexpr (kIsComplex<From>) {
    return static_cast<To>(value);
  } else {
    return static_cast<RealOf<To>>(value);
  }
}

template <class To, class From>
void convert_run(const char* from, std::int64_t from_step, char* to, std::int64_t to_step,
                 std::int64_t length) {
  for (std::int64_t index = 0; index < length; ++index) {
    From value{};
    if constexpr (std::is_same_v<From, bool>) {
      value = from[index * from_step] != 0;  // a file may hold other bytes than 0 and 1
    } else {
      std::memcpy(&value, from + index * from_step, sizeof value);
    }
    const To converted = convert<To>(widened(value));
    std::memcpy(to + index * to_step, &converted, sizeof converted);
  }
}

template <class To, class From>
constexpr bool kConverts =
    std::is_integral_v<To> ? std::is_same_v<To, std::int32_t> && std::is_integral_v<From> &&
                                 !std::is_same_v<From, bool>
                           : kIsComplex<To> || !kIsComplex<From>;

RunCopier choose_copier(DType from, DType to) {
  if (from == to) {
    switch (size_of(from)) {
      case 1: return copy_run<1>;
      case 2: return copy_run<2>;
      case 4: return copy_run<4>;
      case 8: return copy_run<8>;
      default: return copy_run<16>;
    }
  }
  return visit_with_float16(to, [&]<class To>(To) {
    return visit_with_float16(from, [&]<class From>(From) -> RunCopier {
      if constexpr (kConverts<To, From>) {
        return convert_run<To, From>;
      } else {
        throw DTypeError(concat("cannot convert ", from, " to ", to));
      }
    });
  });
}

}  // namespace

void copy(const Array& from, const Array& to) {
  const RunCopier copier = choose_copier(from.dtype(), to.dtype());
  const auto* const source = static_cast<const char*>(from.data());
  auto* const target = static_cast<char*>(to.mutable_data());
  const std::int64_t from_size = size_of(from.dtype());
  const std::int64_t to_size = size_of(to.dtype());
  const StridedWalk<2> walk(to.shape(), {from.strides(), to.strides()});
  parallel_for(to.size(), kCopyGrainBytes / to_size, [&](std::int64_t begin, std::int64_t end) {
    walk.for_each_run(begin, end, [&](const auto& offsets, std::int64_t length) {
      copier(source + offsets[0] * from_size, walk.step(0) * from_size,
             target + offsets[1] * to_size, walk.step(1) * to_size, length);
    });
  });
}

}  // namespace numkiln::cpu
