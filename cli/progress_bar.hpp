#pragma once

#include <chrono>
#include <functional>

namespace numkiln::cli {

/// A bar on standard error, if that is a terminal and the work lasts. It is erased at the end.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// For Execution::progress. Empty without a terminal.
  std::function<bool(double)> callback();

 private:
  void draw(double share);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  bool drawn_ = false;
};

}  // namespace numkiln::cli
