#include "cli/progress_bar.hpp"

#include <unistd.h>

#include <iostream>
#include <string>

#include "core/text.hpp"

namespace numkiln::cli {
namespace {

constexpr std::size_t kWidth = 40;
constexpr std::chrono::milliseconds kQuietTime{250};

}  // namespace

ProgressBar::~ProgressBar() {
  if (drawn_) std::cerr << "\r\x1b[K";
}

std::function<bool(double)> ProgressBar::callback() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [this](double share) {
    if (std::chrono::steady_clock::now() - start_ > kQuietTime) draw(share);
    return true;
  };
}

void ProgressBar::draw(double share) {
  const auto filled = static_cast<std::size_t>(share * kWidth);
  std::cerr << concat("\r[", std::string(filled, '#'), std::string(kWidth - filled, ' '), "] ",
                      static_cast<int>(100 * share), "%");
  drawn_ = true;
}

}  // namespace numkiln::cli
