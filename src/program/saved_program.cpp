#include "program/saved_program.hpp"

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln::program {
namespace {

constexpr std::string_view kMagic = "numkiln program ";
constexpr int kVersion = 1;

[[noreturn]] void refuse_damaged() {
  throw ArgumentError("the binary is damaged or cut short; build it again");
}

/// Removes and returns what comes before the next `separator`.
std::string_view take(std::string_view& text, char separator) {
  const std::size_t end = text.find(separator);
  if (end == std::string_view::npos) refuse_damaged();
  const std::string_view field = text.substr(0, end);
  text.remove_prefix(end + 1);
  return field;
}

}  // namespace

std::string encode(const SavedProgram& program) {
  std::string rest = concat(program.platform, "\n");
  for (const auto& [kernel, parameters] : program.parameters) {
    for (const opencl::Parameter& parameter : parameters) {
      rest += concat(kernel, "\t", static_cast<char>(parameter.kind), "\t", parameter.type, "\t",
                     parameter.name, "\n");
    }
  }
  rest += concat("\n", program.binary);
  return concat(kMagic, kVersion, " ", checksum(rest), "\n", rest);
}

std::optional<SavedProgram> decode(std::string_view bytes) {
  if (kMagic.starts_with(bytes)) refuse_damaged();
  if (!bytes.starts_with(kMagic)) return std::nullopt;
  bytes.remove_prefix(kMagic.size());
  const int version = parse_integer<int>(take(bytes, ' ')).value_or(0);
  if (version > kVersion) {
    throw ArgumentError(
        concat("the binary was saved in format ", version, ", by a later release of numkiln"));
  }
  const auto expected = parse_integer<std::uint64_t>(take(bytes, '\n'));
  if (version != kVersion || expected != checksum(bytes)) refuse_damaged();

  SavedProgram program;
  program.platform = take(bytes, '\n');
  for (std::string_view line = take(bytes, '\n'); !line.empty(); line = take(bytes, '\n')) {
    const std::string kernel(take(line, '\t'));
    const std::string_view kind = take(line, '\t');
    if (kind.size() != 1) refuse_damaged();
    const std::string type(take(line, '\t'));
    program.parameters[kernel].push_back(
        {static_cast<opencl::Parameter::Kind>(kind[0]), type, std::string(line)});
  }
  program.binary = bytes;
  return program;
}

}  // namespace numkiln::program
