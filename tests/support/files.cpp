#include "support/files.hpp"

#include "core/environment.hpp"

namespace numkiln::testing {

std::filesystem::path data_folder(const std::string& name) {
  return std::filesystem::path(environment("NUMKILN_TEST_DATA").value_or(NUMKILN_TEST_DATA)) / name;
}

}  // namespace numkiln::testing
