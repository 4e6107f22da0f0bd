#include "cli/results.hpp"

#include <chrono>
#include <cstdio>
#include <iostream>

#include "cli/print_array.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "cli/values.hpp"
#include "core/text.hpp"
#include "io/formats.hpp"
#include "numkiln/error.hpp"
#include "numkiln/io.hpp"

namespace numkiln::cli {

void check_output_name(const std::string& name) try {
  io::require_writable_format(name);
} catch (const FileError& error) {
  throw WrongCall(error.what());
}

void check_result_flags(const ResultFlags& flags) {
  if (flags.output) check_output_name(*flags.output);
}

double compute_with_progress(const ResultFlags& flags,
                             const std::function<void(const Execution&)>& compute) {
  const auto start = std::chrono::steady_clock::now();
  // Ranks would draw over each other.
  ProgressBar bar;
  compute({.device = flags.device, .progress = flags.mpi ? nullptr : bar.callback()});
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void report_written(const ResultFlags& flags, const Array& result, double seconds,
                    std::vector<std::pair<std::string_view, Json>> more) {
  if (!flags.json) {
    std::cerr << concat("wrote ", result.shape(), " of ", result.dtype(), " to ",
                        flags.output.value_or(""), "; computed in ", format_seconds(seconds), "\n");
    return;
  }
  more.insert(more.begin(), {{"shape", Json::integers(result.shape())},
                             {"dtype", Json::string(name_of(result.dtype()))},
                             {"seconds", Json::number(seconds)}});
  std::cout << Json::object(more).text() << '\n';
}

void deliver(const ResultFlags& flags, const std::function<Array(const Execution&)>& compute) {
  Array result;
  const double seconds = compute_with_progress(
      flags, [&](const Execution& execution) { result = compute(execution); });
  if (!flags.output) return print_array(std::cout, result);
  write(*flags.output, result);
  report_written(flags, result, seconds);
}

void finish_printing() {
  // Under line buffering, only the C stream learns of a write that failed.
  if (!std::cout.flush() || std::ferror(stdout) != 0)
    throw FileError("cannot write to standard output");
}

}  // namespace numkiln::cli
