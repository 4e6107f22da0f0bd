#pragma once

#include <string>

namespace numkiln::cpu {

std::string processor_name();

/// The cores that this process may run on.
int core_count();

/// The instruction set that the kernels use here, such as "AVX-512".
std::string instruction_set();

}  // namespace numkiln::cpu
