// libFuzzer's entry points. The first byte of an input picks the parser.
//
// usage: numkiln_fuzzer [libFuzzer's flags] FOLDER      An empty folder gets the samples first.

#include <cstdint>
#include <filesystem>

#include "core/text.hpp"
#include "fuzz/parsers.hpp"
#include "support/files.hpp"

namespace {

const std::vector<numkiln::testing::Parser>& parsers() {
  static const std::vector kParsers = numkiln::testing::every_parser();
  return kParsers;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::filesystem::path folder = (*arguments)[*count - 1];
  if (!is_directory(folder) || !is_empty(folder)) return 0;
  int number = 0;
  for (std::size_t at = 0; at < parsers().size(); ++at) {
    for (const std::string& sample : parsers()[at].samples) {
      numkiln::testing::put_contents(folder / numkiln::concat(number++),
                                     static_cast<char>(at) + sample);
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  if (size == 0 || bytes[0] >= parsers().size()) return -1;
  takes(parsers()[bytes[0]], {bytes + 1, bytes + size});
  return 0;
}
// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
