// Compiles generated kernels with NVRTC, which needs no GPU.

#include "core/views.hpp"
#include "expression/element_loop.hpp"
#include "expression/formula/lowering.hpp"
#include "expression/geometry/passes.hpp"
#include "runtime/cuda/compiler.hpp"
#include "support/arrays.hpp"

namespace numkiln::testing {
namespace {

/// Holds its arrays on the host, and compiles each kernel in place of launching it.
class Compiler final : public runtime::Accelerator {
 public:
  Compiler() : Accelerator(Device::cpu()) {}

  Array allocate(DType dtype, const Shape& shape) override { return Array::empty(dtype, shape); }
  void adopt(const Array& /*array*/) override {}
  [[nodiscard]] bool can_address(const Array& /*array*/) const override { return true; }
  void copy(const Array& /*from*/, const Array& /*to*/) override {}
  void zero(const Array& /*array*/) override {}
  Array send(const Array& host, DType /*dtype*/) override { return host; }
  Array fetch(const Array& resident) override { return resident; }
  void wait() override {}

  void launch_generated(const runtime::GeneratedKernel& kernel, std::int64_t /*blocks*/,
                        std::span<const Array* const> /*arrays*/,
                        std::span<const std::uint64_t> /*words*/) override {
    for (const int capability : {75, 90})
      EXPECT_EQ(compile(cuda::prepare(kernel, capability)).log, "") << kernel.text;
    source = kernel.text;
  }

  std::string source;
};

/// The arrays have one shape.
std::string compiled(const std::string& formula, const std::vector<Array>& arrays) {
  const expression::Tree tree = expression::parse(formula);
  std::vector<Operand> operands(arrays.begin(), arrays.end());
  operands.resize(tree.names.size(), 3);
  const expression::Lowered lowered = lower(tree, operands, fold_plain_numbers(tree, operands));
  const std::vector outputs{Array::empty(lowered.dtype, arrays[0].shape())};
  const std::vector<std::uint64_t> shared(lowered.routine.shared.size());
  Compiler compiler;
  expression::ElementLoop(lowered.routine)
      .run(compiler, {arrays[0].shape(), arrays, outputs, shared, outputs.data()});
  return compiler.source;
}

TEST(FormulaKernels, EveryOperationCompilesWithoutAWarning) {
  const std::string common =
      "where(x < y, x + y * n, x - y) + x // y + x % y + x**y + abs(-x) * sign(y) + minimum(x, y) "
      "+ (x == n)";
  for (const DType dtype : {DType::kInt8, DType::kUInt16, DType::kInt32, DType::kUInt64}) {
    const Array x = Array::empty(dtype, {100});
    EXPECT_THAT(compiled(common + " + (~x & y | x << y ^ x >> y)", {x, x}),
                ::testing::HasSubstr("whole_power"));
  }
  std::string functions =
      common + " + x**n + signbit(x) + atan2(x, y) + hypot(x, y) + copysign(x, y)";
  for (const char* name :
       {"sin",   "cos",   "tan",  "asin",   "acos",   "atan",  "sinh", "cosh",  "tanh",  "asinh",
        "acosh", "atanh", "exp",  "exp2",   "expm1",  "log",   "log2", "log10", "log1p", "sqrt",
        "cbrt",  "erf",   "erfc", "tgamma", "lgamma", "floor", "ceil", "trunc", "rint"}) {
    functions += concat(" + ", name, "(x)");
  }
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    const Array x = Array::empty(dtype, {100});
    EXPECT_THAT(compiled(functions, {x, x}), ::testing::HasSubstr("NOINLINE"));
  }
}

TEST(FormulaKernels, EachLayoutGetsItsKindOfAccess) {
  using ::testing::HasSubstr;
  const Array x = Array::empty(DType::kFloat32, {64, 64});
  const Array column = broadcast_to(Array::empty(DType::kBool, {64, 1}), x.shape());
  EXPECT_THAT(compiled("x + y", {x, column}), HasSubstr("float4"));
  EXPECT_THAT(compiled("x + y", {x, swap_axes(x, 0, 1)}), HasSubstr("tile"));
  EXPECT_THAT(compiled("x + 1", {slice(x, 1, 1, 61)}), ::testing::Not(HasSubstr("const float4")));
  EXPECT_THAT(compiled("real(z)", {Array::empty(DType::kComplex128, {9})}), HasSubstr("double2"));
  EXPECT_THAT(compiled("0 * x == x", {Array::empty(DType::kUInt8, {9})}), HasSubstr("uchar4"));
}

TEST(FormulaKernels, HoldNothingOfTheFormulasText) {
  const Array x = Array::empty(DType::kFloat32, {8});
  EXPECT_EQ(compiled("arcsin(secret)*0.50+factor", {x}), compiled("asin((x)) * 5e-1 + n", {x}));
}

TEST(FormulaKernels, GeometryCompiles) {
  for (const std::int64_t dimension : {3, 16 * 17}) {
    const Array points = Array::empty(DType::kFloat32, {8, dimension});
    const expression::Geometry geometry{
        expression::Measure::kCosine,
        DType::kFloat32,
        dimension,
        {{expression::Source::Kind::kRow, 0}, {expression::Source::Kind::kRow, 1}}};
    Compiler compiler;
    measure_part(compiler, geometry,
                 {{8}, {points, points}, {Array::empty(DType::kFloat32, {8})}, {}});
    EXPECT_THAT(compiler.source, ::testing::HasSubstr("sqrt"));
  }
}

}  // namespace
}  // namespace numkiln::testing
