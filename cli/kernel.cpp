#include <chrono>
#include <iostream>
#include <sstream>

#include "cli/commands.hpp"
#include "cli/kernel_arguments.hpp"
#include "cli/print_array.hpp"
#include "cli/report.hpp"
#include "cli/values.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/views.hpp"
#include "core/whole_file.hpp"
#include "numkiln/numkiln.hpp"

namespace numkiln::cli {
namespace {

using Report = std::vector<std::pair<std::string_view, Json>>;

Program build(const KernelFlags& flags) {
  const ProgramOptions options{flags.options, Device::parse(flags.device)};
  Program program = flags.source ? Program::from_source_file(*flags.source, options)
                                 : Program::load(flags.binary.value_or(""), options);
  if (!program.log().empty()) std::cerr << program.log() << '\n';
  return program;
}

std::string element_text(Array array, const Shape& indices) {
  for (int axis = 0; axis < array.rank(); ++axis)
    array = slice(array, axis, indices[axis], indices[axis] + 1);
  std::ostringstream text;
  print_array(text, array);
  return text.str().substr(0, text.str().find('\n'));
}

/// Says how one output compares.
Comparison check(const Array& actual, const Array& expected, const std::string& path,
                 const CompareOptions& tolerance) {
  const Comparison result = compare(actual, expected, tolerance);
  if (result.passed()) {
    std::cerr << concat("all ", actual.size(), " elements match ", path);
  } else {
    const Shape first = unravel(result.first, actual.shape());
    std::cerr << concat(result.mismatches, " of ", actual.size(), " elements differ from ", path,
                        "; the first, at ", first, ", is ", element_text(actual, first),
                        " and not ", element_text(expected, first));
  }
  std::cerr << "; the largest error is " << format_number(result.largest_error) << '\n';
  return result;
}

/// Returns whether every comparison passed. Only then are the outputs written.
bool launch(const Program& program, const KernelFlags& flags, Report& report) {
  std::vector<Array> expected;
  expected.reserve(flags.expect.size());
  for (const std::string& path : flags.expect) expected.push_back(read(path));
  const auto [arguments, outputs] = read_kernel_arguments(flags.arguments, expected);
  for (std::size_t at = expected.size(); at < outputs.size() && flags.json; ++at) {
    if (outputs[at].path.empty())
      throw WrongCall("with --json, an output needs a file or an --expect");
  }

  const auto start = std::chrono::steady_clock::now();
  try {
    program.run(flags.name, arguments, {flags.global_size, flags.local_size});
  } catch (const ArgumentError& error) {
    throw WrongCall(error.what());
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  report.emplace_back("seconds", Json::number(time.count()));

  bool passed = true;
  std::vector<Json> comparisons;
  for (std::size_t at = 0; at < expected.size(); ++at) {
    const Comparison result =
        check(outputs[at].array, expected[at], flags.expect[at], {flags.atol, flags.rtol});
    passed = passed && result.passed();
    comparisons.push_back(Json::object({{"mismatches", Json::integer(result.mismatches)},
                                        {"first", Json::integer(result.first)},
                                        {"largest_error", Json::number(result.largest_error)}}));
  }
  report.emplace_back("comparisons", Json::list(comparisons));
  for (std::size_t at = 0; at < outputs.size() && passed; ++at) {
    if (!outputs[at].path.empty()) {
      write(outputs[at].path, outputs[at].array);
    } else if (at >= expected.size()) {
      print_array(std::cout, outputs[at].array);
    }
  }
  return passed;
}

}  // namespace

void run_kernel(const KernelFlags& flags) {
  if (!flags.source && !flags.binary) throw WrongCall("--source or --binary is required");
  const Program program = build(flags);
  std::vector<Json> names;
  for (const std::string& name : program.kernels()) {
    names.push_back(Json::string(name));
    if (flags.name.empty() && !flags.json) std::cout << name << '\n';
  }
  Report report{{"device", Json::string(to_string(program.device()))},
                {"kernels", Json::list(names)}};
  const bool passed = flags.name.empty() || launch(program, flags, report);
  if (passed && flags.save) program.save(*flags.save);
  if (passed && flags.save_raw) write_whole_file(*flags.save_raw, program.binary());
  report.emplace_back("ok", Json::boolean(passed));
  if (flags.json) std::cout << Json::object(report).text() << '\n';
  if (!passed) throw Error("kernel: the result is not the expected one");
}

}  // namespace numkiln::cli
