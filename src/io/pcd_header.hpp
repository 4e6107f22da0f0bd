#pragma once

#include <cstdint>
#include <vector>

#include "io/records.hpp"
#include "io/text/lines.hpp"

namespace numkiln::io {

struct PcdHeader {
  enum class Form : std::uint8_t { kText, kBinary, kCompressed };

  Form form;
  /// A field of several numbers is a property for each. Padding has no name.
  Element points;
  /// The properties that each field takes.
  std::vector<std::size_t> counts;
};

/// Leaves `lines` on the header's last line.
PcdHeader read_pcd_header(Lines& lines);

}  // namespace numkiln::io
