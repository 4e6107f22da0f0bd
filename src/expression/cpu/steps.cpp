// Compiles the steps for each instruction set, and picks those of this processor.

#include "expression/cpu/steps.hpp"

#include "runtime/cpu/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "expression/cpu/steps.cpp"
#include <hwy/foreach_target.h>

#include "expression/cpu/arithmetic-inl.hpp"
#include "expression/cpu/movers-inl.hpp"

#if HWY_ONCE
namespace numkiln::expression {
namespace {

HWY_EXPORT(step_for);
HWY_EXPORT(movers_for);

}  // namespace

Step find_step(const Instruction& instruction, DType first_type) {
  return HWY_DYNAMIC_DISPATCH(step_for)(instruction, first_type);
}

Movers find_movers(std::int64_t size) { return HWY_DYNAMIC_DISPATCH(movers_for)(size); }

}  // namespace numkiln::expression
#endif
