#pragma once

#include "runtime/device/basics.hpp"

namespace numkiln::device {

struct CopyArguments {
  static constexpr const char* kTypeName = "numkiln::device::CopyArguments";

  const void* from;
  void* to;
  Int64 count;
  int rank;
  Int64 extents[kMaxAxes];
  Int64 from_strides[kMaxAxes];
  Int64 to_strides[kMaxAxes];
};

}  // namespace numkiln::device
