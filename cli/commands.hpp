#pragma once

// What each command does once main.cpp has read its flags. A failure is an exception.

#include <cstdint>
#include <optional>
#include <string>

namespace numkiln::cli {

void list_devices(bool json);

struct SolveFlags {
  std::string a;
  std::string b;
  /// Standard output if there is none.
  std::optional<std::string> output;
  std::string device = "auto";
  bool vector = false;
  bool json = false;
};

void solve_files(const SolveFlags& flags);

struct DemoFlags {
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
