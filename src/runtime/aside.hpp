#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

namespace numkiln::runtime {

void run_aside(std::function<void()> work);

/// For the main thread, after an interrupted call. A compiler would crash if `exit` destroyed its
/// globals while it runs.
void await_abandoned_work_at_exit();

/// For another library's work that cannot be interrupted, such as compiling. It gets a thread, and
/// an interrupted call leaves it to end by itself. So `make` must own all that it uses.
template <class Make>
auto make_aside(Make make) {
  const auto made = std::make_shared<std::optional<decltype(make())>>();
  run_aside([made, make = std::move(make)] { made->emplace(make()); });
  return std::move(**made);  // NOLINT(bugprone-unchecked-optional-access): else that threw
}

}  // namespace numkiln::runtime
