#include "cli/results.hpp"

#include <chrono>
#include <iostream>

#include "cli/print_array.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "core/text.hpp"
#include "io/formats.hpp"
#include "numkiln/io.hpp"

namespace numkiln::cli {

void check_result_flags(const ResultFlags& flags) {
  if (flags.output) io::require_writable_format(*flags.output);
}

void deliver(const ResultFlags& flags, const std::function<Array(const Execution&)>& compute) {
  const auto start = std::chrono::steady_clock::now();
  const Array result = [&] {
    ProgressBar bar;
    return compute({.device = flags.device, .progress = bar.callback()});
  }();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  if (!flags.output) return print_array(std::cout, result);
  write(*flags.output, result);
  if (!flags.json) {
    std::cerr << concat("wrote ", result.shape(), " of ", result.dtype(), " to ", *flags.output,
                        "; computed in ", format_seconds(time.count()), "\n");
    return;
  }
  std::cout << Json::object({{"shape", Json::integers(result.shape())},
                             {"dtype", Json::string(name_of(result.dtype()))},
                             {"seconds", Json::number(time.count())}})
                   .text()
            << '\n';
}

}  // namespace numkiln::cli
