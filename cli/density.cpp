#include "cli/cluster.hpp"
#include "cli/commands.hpp"
#include "cli/shared_matrices.hpp"

namespace numkiln::cli {
namespace {

Findings findings_of(const DensityReport& report, double seconds) {
  return {{{"iterations", std::int64_t{report.iterations}},
           {"trace", report.trace},
           {"idempotency_error", report.idempotency_error},
           {"band_energy", report.band_energy},
           {"error_estimate", report.error_estimate}},
          seconds};
}

void find_across_ranks(const DensityFlags& flags, const mpi::Communicator& world) {
  std::vector matrices{read_shared(world, flags.h, flags.result.device)};
  if (flags.s) matrices.push_back(read_shared(world, *flags.s, flags.result.device));
  DensityReport report;
  const double seconds = compute_with_progress(flags.result, [&](const Execution& execution) {
    const mpi::DensityOptions options{flags.occupied, flags.tolerance, {}, execution};
    const auto found = flags.s ? density_matrix(matrices[0], matrices[1], options)
                               : density_matrix(matrices[0], options);
    matrices.push_back(found.p);
    report = found.report;
  });
  deliver_shared(flags.result, flags.plot, matrices, findings_of(report, seconds));
}

}  // namespace

void find_density_of_files(const DensityFlags& flags) {
  check_outputs(flags.result, flags.plot);
  if (flags.result.mpi)
    return run_on_ranks([&](const mpi::Communicator& world) { find_across_ranks(flags, world); });
  std::vector inputs{to_matrix(io::read_stored(flags.h))};
  std::optional<tiled::AnyMatrix> s;
  if (flags.s) s = inputs.emplace_back(to_matrix(io::read_stored(*flags.s)));
  DensityResult<tiled::AnyMatrix> found;
  const double seconds = compute_with_progress(flags.result, [&](const Execution& execution) {
    found = tiled::density_of(inputs[0], s, {}, {flags.occupied, flags.tolerance, {}, execution});
  });
  deliver_matrix(flags.result, flags.plot, {inputs, found.p, findings_of(found.report, seconds)});
}

}  // namespace numkiln::cli
