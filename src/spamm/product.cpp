#include "spamm/product.hpp"

#include "core/arithmetic.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "spamm/portions.hpp"

namespace numkiln::tiled {
namespace {

// Between two reports of progress.
constexpr double kPartSeconds = 0.2;
constexpr Int64 kPartProductsOfCore = 100'000;
constexpr Int64 kPartProductsOfGpu = 100'000'000;

Int64 count_parts(const runtime::Errand& errand, const Plan& plan) {
  const bool on_cpu = errand.worker().device() == Device::cpu();
  const Int64 products = on_cpu ? kPartProductsOfCore * cpu::thread_count() : kPartProductsOfGpu;
  return 1 + plan.report.kept / products;
}

}  // namespace

Extent extent_of(const Matrix& a, const Matrix& b) {
  return {tiles_along(a.shape[0]), tiles_along(a.shape[1]), tiles_along(b.shape[1]),
          a.traits.largest * b.traits.largest};
}

Plan survey_packed(const runtime::Errand& errand, const Matrix& a, const Matrix& b,
                   const Rule& rule, Region::Part part, const Ranks& ranks) {
  const Extent extent = extent_of(a, b);
  const Strips own = Strips::own(ranks, a.shape[0]);
  const Candidates candidates = reachable_outputs(
      *a.pattern, *b.pattern, {own.first, own.end, 0, blocks_along(b.shape[1]), part},
      cutoff_for(rule, extent));
  return survey_outputs(errand, a.index(), b.index(), {errand, candidates.outputs}, candidates.rest,
                        rule, extent, ranks);
}

void execute(const runtime::Errand& errand, const Plan& plan, const Matrix& a, const Matrix& b,
             const Tiles& c, Progress progress, const std::optional<runtime::Crew>& crew) {
  if (crew) return execute_on(*crew, errand, plan, a, b, c);
  const Int64 count = plan.outputs.count();
  const auto seconds = [&] {
    return kPartSeconds * static_cast<double>(count_parts(errand, plan));
  };
  const bool in_parts = progress == Progress::kReported && errand.wants_parts(seconds);
  if (count == 0) return in_parts ? errand.end_part(1) : void();
  const Product product{
      {a.operand(), b.operand(), c, plan.outputs.data(), count, plan.steps.data()},
      a.dtype(),
      a.traits,
      b.traits,
      plan.report.threshold};
  const Multiplier multiply =
      errand.run([&](auto& context) { return prepare_product(context, product); });
  const Int64 part = in_parts ? ceil_div(count, count_parts(errand, plan)) : count;
  for (Int64 begin = 0; begin < count; begin += part) {
    const Int64 end = std::min(begin + part, count);
    multiply(begin, end);
    if (in_parts) errand.end_part(static_cast<double>(end) / static_cast<double>(count));
  }
}

Pattern lay_out_product(const runtime::Errand& errand, const Matrix& a, const Matrix& b,
                        Plan& plan) {
  list_steps(errand, a.index(), b.index(), plan);
  return place_outputs(errand, a.shape[0], plan);
}

Matrix allocate_product(const runtime::Errand& errand, const Matrix& a, const Matrix& b,
                        Plan& plan) {
  return allocate_matrix(errand, a.dtype(), {a.shape[0], b.shape[1]},
                         lay_out_product(errand, a, b, plan));
}

Matrix multiply_packed(const runtime::Errand& errand, const Matrix& a, const Matrix& b, Plan& plan,
                       Progress progress, const std::optional<runtime::Crew>& crew) {
  Matrix c = allocate_product(errand, a, b, plan);
  execute(errand, plan, a, b, tiles_in(c.values, c.shape), progress, crew);
  return c;
}

}  // namespace numkiln::tiled
