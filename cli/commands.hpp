#pragma once

// What each command does once main.cpp has read its flags. A failure is an exception.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/results.hpp"

namespace numkiln::cli {

void list_devices(bool json);

struct SolveFlags {
  std::string a;
  std::string b;
  bool vector = false;
  ResultFlags result;
};

void solve_files(const SolveFlags& flags);

struct EvalFlags {
  std::string formula;
  /// Each is name=file or name=number.
  std::vector<std::string> variables;
  ResultFlags result;
};

void evaluate_files(const EvalFlags& flags);

struct KernelFlags {
  std::optional<std::string> source;
  std::optional<std::string> binary;
  std::string options;
  std::string device = "opencl";
  std::optional<std::string> save;
  std::optional<std::string> save_raw;
  /// Without one, the program is only built.
  std::string name;
  std::vector<std::string> arguments;
  Shape global_size;
  Shape local_size;
  std::vector<std::string> expect;
  double atol = 0;
  double rtol = 0;
  bool json = false;
};

void run_kernel(const KernelFlags& flags);

struct DemoFlags {
  bool systems = true;
  bool formulas = true;
  /// Without one, a batch of 2 and a large one.
  std::optional<std::int64_t> batch;
  std::int64_t order = 6;
  std::int64_t right_hand_sides = 1;
  /// Without one, every device.
  std::optional<std::string> device;
  bool json = false;
};

void run_demo(const DemoFlags& flags);

}  // namespace numkiln::cli
