#include "cli/commands.hpp"
#include "numkiln/numkiln.hpp"

namespace numkiln::cli {

void solve_files(const SolveFlags& flags) {
  check_result_flags(flags.result);
  const Array a = read(flags.a);
  const Array b = read(flags.b);
  deliver(flags.result, [&](const Execution& execution) {
    return solve(a, b, {.vector = flags.vector, .execution = execution});
  });
}

}  // namespace numkiln::cli
