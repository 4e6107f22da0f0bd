#pragma once

// For kernels, and for the argument structs that they share with the host. Nothing in this folder
// includes a standard or CUDA header: the machine that compiles a kernel has none.

namespace numkiln::device {

using Int64 = long long;
using UInt64 = unsigned long long;

inline constexpr int kMaxAxes = 16;
inline constexpr int kWarpSize = 32;
inline constexpr int kRegistersOfMultiprocessor = 65536;

template <class A, class B>
inline constexpr bool kSame = false;
template <class A>
inline constexpr bool kSame<A, A> = true;

constexpr int greatest_common_divisor(int a, int b) {
  while (b != 0) {
    const int rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

}  // namespace numkiln::device
