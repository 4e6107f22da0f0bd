// Compiles the kernel for each type and instruction set.

#include "linalg/cpu/kernels.hpp"
#include "runtime/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "linalg/cpu/registers/run.cpp"
#include <hwy/foreach_target.h>

#include "linalg/cpu/registers/in_registers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace numkiln::linalg::HWY_NAMESPACE {
namespace {

int run_range(const Problem& problem, int begin, int end) {
  return visit_numbers(problem.dtype,
                       [&]<class N>() HWY_ATTR { return run_order<N>(problem, begin, end); });
}

}  // namespace
}  // namespace numkiln::linalg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numkiln::linalg {

HWY_EXPORT(run_range);

int run_in_registers(const Problem& problem, int begin, int end) {
  return HWY_DYNAMIC_DISPATCH(run_range)(problem, begin, end);
}

}  // namespace numkiln::linalg
#endif
