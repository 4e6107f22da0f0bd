#include <chrono>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/print_array.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "core/text.hpp"
#include "io/formats.hpp"
#include "numkiln/numkiln.hpp"

namespace numkiln::cli {

void solve_files(const SolveFlags& flags) {
  if (flags.output) io::require_writable_format(*flags.output);
  const Array a = read(flags.a);
  const Array b = read(flags.b);

  const auto start = std::chrono::steady_clock::now();
  const Array x = [&] {
    ProgressBar bar;
    return solve(a, b,
                 {.vector = flags.vector,
                  .execution = {.device = flags.device, .progress = bar.callback()}});
  }();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  if (!flags.output) return print_array(std::cout, x);
  write(*flags.output, x);
  if (!flags.json) {
    std::cerr << concat("wrote ", x.shape(), " of ", x.dtype(), " to ", *flags.output,
                        "; solved in ", format_seconds(time.count()), "\n");
    return;
  }
  std::vector<Json> shape;
  for (const std::int64_t extent : x.shape()) shape.push_back(Json::integer(extent));
  std::cout << Json::object({{"shape", Json::list(shape)},
                             {"dtype", Json::string(name_of(x.dtype()))},
                             {"seconds", Json::number(time.count())}})
                   .text()
            << '\n';
}

}  // namespace numkiln::cli
