#include "expression/cpu/vector_math.hpp"

#include <array>
#include <atomic>

#include "core/text.hpp"
#include "runtime/shared_library.hpp"

namespace numkiln::expression {
namespace {

/// The letter of each VectorAbi in a symbol.
constexpr std::string_view kAbiLetters = "edn";

struct Found {
  std::atomic<bool> known{false};
  std::atomic<void*> function{nullptr};
};

// Atomics, not a guarded static: a fork may come while another thread holds a guard.
std::array<std::array<std::array<Found, 2>, kAbiLetters.size()>, kMathFunctionCount> found_so_far;

void* look_up(MathFunction function, DType type, VectorAbi abi) {
  const auto library = runtime::SharedLibrary::open("libmvec.so.1");
  if (!library) return nullptr;
  const std::string symbol = concat(
      "_ZGV", kAbiLetters[static_cast<std::size_t>(abi)], "N", vector_bytes(abi) / size_of(type),
      takes_two(function) ? "vv_" : "v_", name_in_c(function), type == DType::kFloat32 ? "f" : "");
  void* address = nullptr;
  library->bind_if_present(address, symbol.c_str());
  return address;
}

}  // namespace

void* vector_form(MathFunction function, DType type, VectorAbi abi) {
  if (abi == VectorAbi::kNone) return nullptr;
  Found& found = found_so_far[static_cast<std::size_t>(function)][static_cast<std::size_t>(abi)]
                             [type == DType::kFloat32 ? 0 : 1];
  if (!found.known) {
    found.function = look_up(function, type, abi);
    found.known = true;
  }
  return found.function;
}

}  // namespace numkiln::expression
