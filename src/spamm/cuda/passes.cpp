// Launches the kernels that read each tile once, and those that read only norms.

#include <numeric>

#include "core/arithmetic.hpp"
#include "spamm/cuda/kernels.hpp"
#include "spamm/records.hpp"
#include "spamm/threshold.hpp"

namespace numkiln::tiled {
namespace {

/// One launch in place of three: the host adds up the tallies, and nothing counts the steps.
Tally survey_few(cuda::Context& context, Surveying work) {
  const Array tallies = context.allocate_on_host(DType::kUInt8, {work.tally_count, sizeof(Tally)});
  work.tallies = static_cast<Tally*>(tallies.mutable_data());
  context.launch(survey_kernel(), {work.tally_count, kSurveyThreads}, work);
  context.wait();
  Tally total =
      std::accumulate(work.tallies, work.tallies + work.tally_count, Tally{}, add_tallies);
  total.steps = work.planning.output_count * work.most_steps_of_output();
  return total;
}

Tally survey_many(cuda::Context& context, Surveying work) {
  const Records<Tally> tallies(context, work.tally_count);
  const auto steps = Records<UInt64>::zeros(context, 1);
  const Array total = context.allocate_on_host(DType::kUInt8, {sizeof(Tally)});
  work.tallies = tallies.data();
  work.steps = steps.data();
  work.total = static_cast<Tally*>(total.mutable_data());
  context.launch(survey_kernel(), {work.tally_count, kSurveyThreads}, work);
  context.launch(totalling_kernel(), {1, kTotallingThreads}, work);
  context.wait();
  return *work.total;
}

}  // namespace

void combine(cuda::Context& context, DType dtype, const Combination& combination) {
  context.launch(combine_kernel(dtype, combination.is_copy(), combination.target.data != nullptr),
                 {combination.block_count, kThreads}, combination);
}

void find_discs(cuda::Context& context, DType dtype, const Discs& discs) {
  context.launch(discs_kernel(dtype), {ceil_div(discs.rows, kWarps), kThreads}, discs);
}

Tally survey(cuda::Context& context, const Planning& planning, const Bracket& bracket) {
  // As many as their histograms leave room for.
  constexpr std::int64_t kBlocksPerMultiprocessor = 6;
  const std::int64_t blocks =
      std::min(ceil_div(planning.output_count, kSurveyWarps),
               kBlocksPerMultiprocessor * context.properties().multiprocessors);
  // With more, the tallies take longer to reach the host than to be added up first.
  constexpr Int64 kFewOutputs = 256;
  // Bounds the room that a long inner axis would take.
  constexpr Int64 kFewSteps = 1 << 18;
  const Surveying work{planning, bracket, nullptr, static_cast<int>(blocks), nullptr, nullptr};
  const bool is_few = planning.output_count <= kFewOutputs &&
                      planning.output_count * work.most_steps_of_output() <= kFewSteps;
  return is_few ? survey_few(context, work) : survey_many(context, work);
}

void list_steps(cuda::Context& context, const Listing& listing) {
  context.launch(listing_kernel(), {ceil_div(listing.planning.output_count, kWarps), kThreads},
                 listing);
}

}  // namespace numkiln::tiled
