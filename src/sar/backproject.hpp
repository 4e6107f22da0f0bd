#pragma once

#include "sar/arguments.hpp"

namespace numkiln::sar {

/// The public function, on the pulses that `inputs.among` says they are.
Array run(const Inputs& inputs);

}  // namespace numkiln::sar
