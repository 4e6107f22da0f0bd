#include "numkiln/version.hpp"

namespace numkiln {

std::string_view version() { return NUMKILN_VERSION; }

}  // namespace numkiln
