// Picks a file's format by its name.

#include "io/formats.hpp"

#include <algorithm>
#include <string>

#include "core/atomic_file.hpp"
#include "core/text.hpp"
#include "io/byte_source.hpp"
#include "io/npy.hpp"
#include "numkiln/error.hpp"
#include "numkiln/io.hpp"

namespace numkiln {
namespace {

void require_known_format(std::string_view action, const std::filesystem::path& path) {
  if (path.native().find('\0') != std::string::npos) {
    throw FileError(concat("cannot ", action, " a file whose name holds a null character"));
  }
  std::string ending = path.extension().string();
  for (char& letter : ending) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  if (ending != ".npy") {
    throw FileError(concat("cannot ", action, " ", path.string(),
                           ": the name gives the format, and must end in .npy"));
  }
}

}  // namespace

void io::require_writable_format(const std::filesystem::path& path) {
  require_known_format("write", path);
}

Array read(const std::filesystem::path& path) {
  require_known_format("read", path);
  io::ByteSource source(path);
  return io::read_npy(source);
}

void write(const std::filesystem::path& path, const Array& array) {
  io::require_writable_format(path);
  if (array.device() != Device::cpu()) {
    throw DeviceError(concat("write: the array must be on the cpu, but is on ", array.device(),
                             "; bring it over with asarray"));
  }
  AtomicFile file(path);
  io::write_npy(array, [&](std::string_view bytes) { file.write(bytes); });
  file.commit();
}

}  // namespace numkiln
