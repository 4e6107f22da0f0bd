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

void add_parameter(SavedProgram& program, std::string_view fields) {
  const std::string kernel(take(fields, '\t'));
  const std::string_view kind = take(fields, '\t');
  const std::string type(take(fields, '\t'));
  const auto bytes = parse_integer<std::int64_t>(take(fields, '\t'));
  if (kind.size() != 1 || !bytes) refuse_damaged();
  program.parameters[kernel].push_back(
      {static_cast<opencl::Parameter::Kind>(kind[0]), type, std::string(fields), *bytes});
}

}  // namespace

std::string encode(const SavedProgram& program) {
  std::string rest = concat("platform\t", program.platform, "\ndevice\t", program.device,
                            "\ndriver\t", program.driver, "\n");
  for (const auto& [kernel, parameters] : program.parameters) {
    for (const opencl::Parameter& parameter : parameters) {
      rest += concat("parameter\t", kernel, "\t", static_cast<char>(parameter.kind), "\t",
                     parameter.type, "\t", parameter.struct_bytes, "\t", parameter.name, "\n");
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
  for (std::string_view line = take(bytes, '\n'); !line.empty(); line = take(bytes, '\n')) {
    if (line.find('\t') == std::string_view::npos) continue;
    const std::string_view key = take(line, '\t');
    if (key == "platform") program.platform = line;
    if (key == "device") program.device = line;
    if (key == "driver") program.driver = line;
    if (key == "parameter") add_parameter(program, line);
  }
  program.binary = bytes;
  return program;
}

}  // namespace numkiln::program
