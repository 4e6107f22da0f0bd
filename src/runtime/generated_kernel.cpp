#include "runtime/generated_kernel.hpp"

#include "core/text.hpp"
#include "runtime/kernel_sources.hpp"
#include "runtime/once_map.hpp"

namespace numkiln::runtime {

const GeneratedKernel& GeneratedKernel::intern(const std::string& text, bool needs_double) {
  static auto& kernels = *new OnceMap<std::string, GeneratedKernel>;  // outlives every thread
  return kernels.get(text, [&] { return GeneratedKernel{text, needs_double}; });
}

std::string GeneratedKernel::in_dialect(std::string_view dialect) const {
  return concat("#define THREADS ", kThreads, "\n#define NEEDS_DOUBLE ", needs_double ? 1 : 0, "\n",
                with_includes(dialect, embedded_sources()).front().text, text);
}

}  // namespace numkiln::runtime
