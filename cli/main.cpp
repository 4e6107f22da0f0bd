// Reads the command line. Exit status: 0 done, 1 bad data or a failure, 2 a wrong call.

#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/cluster.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/results.hpp"
#include "cli/values.hpp"
#include "core/text.hpp"
#include "neighbors/names.hpp"
#include "numkiln/numkiln.hpp"

namespace numkiln::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kWrongCall = 2;

void add_devices(CLI::App& app, bool& json) {
  CLI::App& command = *app.add_subcommand("devices", "List the devices, and why one is missing");
  command.add_flag("--json", json, kJsonHelp);
  command.callback([&] { list_devices(json); });
}

void add_solve(CLI::App& app, SolveFlags& flags) {
  CLI::App& command = *app.add_subcommand("solve", "Solve a batch of linear systems a x = b");
  command.add_option("a", flags.a, "Matrices (..., n, n), as .npy")->required();
  command.add_option("b", flags.b, "Right-hand sides (..., n, k) or (n,), as .npy")->required();
  command
      .add_option("--assume", flags.assume,
                  "positive: a is positive definite, by its lower triangle")
      ->check(CLI::IsMember({"general", "positive"}));
  command.add_flag("--vector", flags.vector, "b is a batch of vectors (..., n)");
  command.add_option("--orders", flags.orders, "A file with the order of each padded system");
  add_result_flags(command, flags.result, "the result")->needs("--output");
  command.callback([&] { solve_files(flags); });
}

void add_eval(CLI::App& app, EvalFlags& flags) {
  CLI::App& command = *app.add_subcommand("eval", "Evaluate a formula on arrays, in one pass");
  command
      .add_option("formula", flags.formula,
                  "Such as 'sin(x + y)'. Put one that starts with - in brackets")
      ->required();
  command.add_option("variables", flags.variables, "Each as name=file.npy or name=number");
  add_result_flags(command, flags.result, "the result")->needs("--output");
  command.callback([&] { evaluate_files(flags); });
}

void add_kernel(CLI::App& app, KernelFlags& flags) {
  CLI::App& command = *app.add_subcommand("kernel", "Build, save, run and check an OpenCL kernel");
  CLI::Option* const name = command.add_option(
      "name", flags.name, "The kernel to run. Without it, the kernels are listed");
  command.add_option("arguments", flags.arguments,
                     "Each as file.npy, a number, type=number, out[:type][:shape][=file.npy], "
                     "inout=file.npy or local=bytes");
  CLI::Option* const source = command.add_option("--source", flags.source, "A file of OpenCL C");
  command
      .add_option("--binary", flags.binary, "A file from --save, or from the device's own tools")
      ->excludes(source);
  command.add_option("--options", flags.options, "For the compiler, as in --options='-D N=4'");
  command.add_option("--device", flags.device, "opencl (the default) or opencl:N")
      ->check(parsed_by([](const std::string& text) {
        if (Device::parse(text).kind() != DeviceKind::kOpenCl)
          throw DeviceError("the device must be one of OpenCL");
      }));
  command.add_option("--save", flags.save, "Write the binary here, with a checksum");
  command.add_option("--save-raw", flags.save_raw, "Write the driver's binary alone here");
  const auto add_size = [&](const char* flag, Shape& size, const char* help) {
    command
        .add_option_function<std::string>(
            flag, [&size](const std::string& text) { size = parse_extents(text); }, help)
        ->needs(name);
  };
  add_size("--global-size", flags.global_size,
           "Such as 4096 or 64x64; by default, the size that every array has");
  add_size("--local-size", flags.local_size, "Of a work group; by default, the driver chooses");
  CLI::Option* const expect =
      command.add_option("--expect", flags.expect, "The values of the next output, as .npy")
          ->allow_extra_args(false)
          ->needs(name);
  command.add_option("--atol", flags.atol, "The absolute tolerance (0)")
      ->check(CLI::NonNegativeNumber)
      ->needs(expect);
  command.add_option("--rtol", flags.rtol, "The relative tolerance (0)")
      ->check(CLI::NonNegativeNumber)
      ->needs(expect);
  command.add_flag("--json", flags.json, kJsonHelp);
  command.callback([&] { run_kernel(flags); });
}

void add_knn(CLI::App& app, KnnFlags& flags) {
  CLI::App& command = *app.add_subcommand("knn", "Find exact nearest neighbours");
  command.footer("Without --output, each line has a query, a neighbour and their distance.");
  command
      .add_option("points", flags.points,
                  "As .ply, .pcd, .bin, .las, .xyz, .csv, .fvecs, .bvecs, .ivecs or .npy")
      ->required();
  CLI::Option* const queries =
      command.add_option("queries", flags.queries, "Without them, each point gets the others");
  command.add_option("--fields", flags.fields, "The columns of both files, such as x,y or 0,2")
      ->delimiter(',')
      ->allow_extra_args(false);
  CLI::Option* const radius =
      command.add_option("--radius", flags.radius, "Find all neighbours up to this distance")
          ->check(length(true));
  command.add_option("--limit", flags.limit, "Keep only so many of those, the nearest")
      ->transform(count_from(0))
      ->needs(radius);
  command.add_option("-k", flags.k, "The neighbours of each query (1)")
      ->transform(count_from(0))
      ->excludes(radius);
  command.add_option("--max-distance", flags.max_distance, "Points further away are no neighbours")
      ->check(length(true))
      ->excludes(radius);
  command
      .add_option("--metric", flags.metric,
                  "euclidean (the default), manhattan, chebyshev or cosine")
      ->check(parsed_by([](const std::string& text) { neighbors::parse_metric("knn", text); }));
  command.add_option("--box", flags.box, "Periodic edge lengths, such as 10 or 10,10,inf")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(length(false));
  command.add_option("--method", flags.method, "auto (the default), scan or tree")
      ->check(parsed_by([](const std::string& text) { neighbors::parse_method("knn", text); }));
  CLI::Option* const batch =
      command.add_option("--batch", flags.batch, "A file with each point's cloud number, sorted");
  command.add_option("--query-batch", flags.query_batch, "The same for the queries")
      ->needs(batch, queries);
  add_result_flags(command, flags.result, "the indices")->needs("--output");
  add_mpi_flag(command, flags.result)->excludes(radius, batch);
  command.add_option("--distances", flags.distances, "Write the distances to this file");
  command.add_option("--offsets", flags.offsets, "Write here where each query's neighbours start")
      ->needs(radius);
  command.callback([&] { find_neighbors(flags); });
}

void add_demo(CLI::App& app, DemoFlags& flags) {
  CLI::App& command =
      *app.add_subcommand("demo", "Run, check and time each operation on made-up data");
  command.add_option("--device", flags.device, "Only this device")->check(parsed_by(Device::parse));
  command.add_flag("--json", flags.json, kJsonHelp);
  command.add_option("--picture", flags.picture,
                     concat("Save the radar image here (", flags.picture, ")"));
  command.require_subcommand(0, 1);
  CLI::App& solve = *command.add_subcommand("solve", "Only the linear systems, in complex64");
  solve.fallthrough();
  solve.add_option("--batch", flags.batch, "The number of systems")->transform(count_from(1));
  solve.add_option("--order", flags.order, "The unknowns in each (6)")->transform(count_from(1));
  solve.add_option("--rhs", flags.right_hand_sides, "The right-hand sides of each (1)")
      ->transform(count_from(1));
  CLI::App& eval = *command.add_subcommand("eval", "Only the formula and the geometry, in float32");
  eval.fallthrough();
  CLI::App& knn = *command.add_subcommand("knn", "Only the nearest neighbours, in float32");
  knn.fallthrough();
  CLI::App& spamm = *command.add_subcommand("spamm", "Only the product with decay, in float32");
  spamm.fallthrough();
  CLI::App& sar = *command.add_subcommand("sar", "Only the radar image of simulated point targets");
  sar.fallthrough();
  command.callback([&] {
    const bool all = command.get_subcommands().empty();
    flags.systems = all || solve.parsed();
    flags.formulas = all || eval.parsed();
    flags.neighbors = all || knn.parsed();
    flags.products = all || spamm.parsed();
    flags.radar = all || sar.parsed();
    run_demo(flags);
  });
}

int run(int count, char** arguments) {
  CLI::App app("Fast, checked numerical kernels for CPUs and GPUs", "numkiln");
  app.set_version_flag("--version", concat("numkiln ", version()));
  app.require_subcommand(0, 1);
  bool devices_json = false;
  SolveFlags solve_flags;
  EvalFlags eval_flags;
  KernelFlags kernel_flags;
  KnnFlags knn_flags;
  SpammFlags spamm_flags;
  DensityFlags density_flags;
  SarFlags sar_flags;
  DemoFlags demo_flags;
  add_devices(app, devices_json);
  add_solve(app, solve_flags);
  add_eval(app, eval_flags);
  add_kernel(app, kernel_flags);
  add_knn(app, knn_flags);
  add_spamm(app, spamm_flags);
  add_density(app, density_flags);
  add_sar(app, sar_flags);
  add_demo(app, demo_flags);
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongCall;
  } catch (const WrongCall& error) {
    std::cerr << error.what() << "\nRun with --help for more information.\n";
    return kWrongCall;
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return kWrongCall;
  }
  finish_printing();
  return 0;
}

}  // namespace
}  // namespace numkiln::cli

int main(int count, char** arguments) try {
  return numkiln::cli::run(count, arguments);
} catch (const numkiln::cli::ToldFailure& failure) {
  return failure.is_wrong_call ? numkiln::cli::kWrongCall : numkiln::cli::kFailure;
} catch (const std::exception& error) {
  std::cerr << "numkiln: " << error.what() << '\n';
  return numkiln::cli::kFailure;
}
