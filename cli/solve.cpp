#include "cli/commands.hpp"
#include "cli/values.hpp"
#include "numkiln/numkiln.hpp"

namespace numkiln::cli {

void solve_files(const SolveFlags& flags) {
  check_result_flags(flags.result);
  const Array a = read(flags.a);
  const Array b = read(flags.b);
  SolveOptions options{flags.assume == "positive" ? Assume::kPositive : Assume::kGeneral,
                       flags.vector};
  if (flags.orders) options.orders = read_whole_numbers(*flags.orders);
  deliver(flags.result, [&](const Execution& execution) {
    options.execution = execution;
    return solve(a, b, options);
  });
}

}  // namespace numkiln::cli
