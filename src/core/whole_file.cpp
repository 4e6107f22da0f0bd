#include "core/whole_file.hpp"

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "core/atomic_file.hpp"
#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln {

std::string read_whole_file(const std::filesystem::path& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  std::string bytes;
  std::array<char, 4096> piece{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file.get()));
  }
  if (!file || std::ferror(file.get()) != 0) {
    throw FileError(
        concat("cannot read ", path.string(), ": ", std::generic_category().message(errno)));
  }
  return bytes;
}

void write_whole_file(const std::filesystem::path& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace numkiln
