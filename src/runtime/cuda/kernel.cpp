#include "runtime/cuda/kernel.hpp"

#include "core/text.hpp"

namespace numkiln::cuda {

std::string source_of(const KernelSpec& spec) {
  std::string source = "namespace constants {\n";
  for (const Constant& constant : spec.constants) {
    source +=
        concat("[[maybe_unused]] constexpr int ", constant.name, " = ", constant.value, ";\n");
  }
  return concat(source, "}\n#include \"", spec.file, "\"\n",
                "static_assert(numkiln::device::kSame<decltype(", spec.entry, "), void(",
                spec.argument_type, ")>);\n", "static_assert(sizeof(", spec.argument_type,
                ") == ", spec.argument_size, ");\n");
}

}  // namespace numkiln::cuda
