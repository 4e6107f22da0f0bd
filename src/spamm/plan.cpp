#include "spamm/plan.hpp"

#include "core/arithmetic.hpp"
#include "spamm/backends.hpp"

namespace numkiln::tiled {
namespace {

/// A prime, so that it keeps step with no patch or band.
constexpr Int64 kSampleStride = 13;
constexpr Int64 kLeastSampledOutputs = 1000;

}  // namespace

Plan survey_outputs(const runtime::Errand& errand, const Index& a, const Index& b,
                    const Records<Output>& outputs, double rest, const Rule& rule,
                    const Extent& extent, const Ranks& ranks) {
  Plan plan{outputs};
  const auto tally = [&](const Bracket& bracket, Int64 stride) {
    if (outputs.count() == 0) return ranks.reduce(Tally{}, add_tallies);
    const Planning planning{a, b, outputs.data(), ceil_div(outputs.count(), stride), stride};
    const Tally found =
        errand.run([&](auto& context) { return survey(context, planning, bracket); });
    plan.room_for_steps = found.steps;
    return ranks.reduce(found, add_tallies);
  };
  const Int64 stride = ranks.largest(outputs.count()) >= kLeastSampledOutputs ? kSampleStride : 1;
  cpu::with_default_arithmetic(
      [&] { plan.report = find_threshold(rule, extent, whole_norm(ranks, rest), stride, tally); });
  return plan;
}

void list_steps(const runtime::Errand& errand, const Index& a, const Index& b, Plan& plan) {
  if (plan.room_for_steps == 0) return;
  plan.steps = {errand.worker(), plan.room_for_steps};
  const Listing listing{
      {a, b, plan.outputs.data(), plan.outputs.count()}, plan.report.threshold, plan.steps.data()};
  errand.run([&](auto& context) { list_steps(context, listing); });
}

Pattern place_outputs(const runtime::Errand& errand, Int64 rows, Plan& plan) {
  std::vector<Output> outputs = plan.outputs.read(errand.worker());
  std::erase_if(outputs, [](const Output& output) { return output.tiles == 0; });
  std::vector<Block> blocks(outputs.size());
  std::ranges::transform(outputs, blocks.begin(), &Output::block);
  Pattern pattern = lay_out(rows, std::move(blocks));
  for (std::size_t at = 0; at < outputs.size(); ++at) outputs[at].first = pattern.blocks[at].first;
  order_for_cache(outputs);
  plan.outputs = {errand, outputs};
  return pattern;
}

}  // namespace numkiln::tiled
