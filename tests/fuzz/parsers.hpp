#pragma once

#include <functional>
#include <string>
#include <vector>

namespace numkiln::testing {

/// One of the library's own parsers.
struct Parser {
  std::string name;
  /// May throw only the errors that refuse bad input.
  std::function<void(const std::string&)> parse;
  /// It takes all of these.
  std::vector<std::string> samples;
};

std::vector<Parser> every_parser();

/// False if the parser refuses the bytes.
bool takes(const Parser& parser, const std::string& bytes);

}  // namespace numkiln::testing
