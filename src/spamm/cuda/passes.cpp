// Launches the kernels that read each tile once, and those that read only norms.

#include "core/arithmetic.hpp"
#include "spamm/cuda/kernels.hpp"
#include "spamm/records.hpp"

namespace numkiln::tiled {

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
  const Records<Tally> tallies(context, blocks);
  const auto steps = Records<UInt64>::zeros(context, 1);
  const Array total = context.allocate_on_host(DType::kUInt8, {sizeof(Tally)});
  const Surveying work{planning,       bracket,
                       tallies.data(), static_cast<int>(blocks),
                       steps.data(),   static_cast<Tally*>(total.mutable_data())};
  context.launch(survey_kernel(), {blocks, kSurveyThreads}, work);
  context.launch(totalling_kernel(), {1, kTotallingThreads}, work);
  context.wait();
  return *work.total;
}

void list_steps(cuda::Context& context, const Listing& listing) {
  context.launch(listing_kernel(), {ceil_div(listing.planning.output_count, kWarps), kThreads},
                 listing);
}

}  // namespace numkiln::tiled
