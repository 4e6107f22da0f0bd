// Picks a file's format by its name.

#include "io/formats.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <new>
#include <string>

#include "core/host_memory.hpp"
#include "core/shapes.hpp"
#include "core/text.hpp"
#include "core/triplets.hpp"
#include "io/csv.hpp"
#include "io/kitti.hpp"
#include "io/las.hpp"
#include "io/mtx.hpp"
#include "io/npy.hpp"
#include "io/pcd.hpp"
#include "io/ply.hpp"
#include "io/png.hpp"
#include "io/text/letters.hpp"
#include "io/vecs.hpp"
#include "io/xyz.hpp"
#include "numkiln/error.hpp"
#include "numkiln/io.hpp"

namespace numkiln {
namespace io {
namespace {

struct Format {
  std::string_view ending;
  /// Null if the format is only written.
  Stored (*read)(ByteSource&, const Names& fields);
  /// Null if the format is only read.
  void (*write)(const Array&, Output&);
  /// Null if the format holds only dense arrays.
  void (*write_entries)(const Triplets&, Output&) = nullptr;
};

template <auto Read>
Stored with_fields(ByteSource& source, const Names& fields) {
  return Read(source, fields);
}

template <auto Read>
Stored without_fields(ByteSource& source, const Names& fields) {
  if (!fields.empty()) source.fail("its format has no fields to choose from");
  return Read(source);
}

constexpr std::array<Format, 15> kFormats{{
    {".npy", without_fields<read_npy>, write_npy},
    {".ply", with_fields<read_ply>, write_ply},
    {".pcd", with_fields<read_pcd>, nullptr},
    {".bin", with_fields<read_kitti>, nullptr},
    {".las", with_fields<read_las>, nullptr},
    {".xyz", with_fields<read_xyz>, write_xyz},
    {".extxyz", with_fields<read_xyz>, nullptr},
    {".csv", with_fields<read_csv>, write_csv},
    {".tsv", with_fields<read_csv>, write_tsv},
    {".txt", with_fields<read_csv>, write_txt},
    {".fvecs", without_fields<read_vecs<float>>, write_vecs<float>},
    {".bvecs", without_fields<read_vecs<std::uint8_t>>, write_vecs<std::uint8_t>},
    {".ivecs", without_fields<read_vecs<std::int32_t>>, write_vecs<std::int32_t>},
    {".png", nullptr, write_png},
    {".mtx", without_fields<read_mtx>, write_mtx, write_mtx_entries},
}};

enum class Action : std::uint8_t { kRead, kWrite };

const Format& format_of(const std::filesystem::path& path, Action action) {
  const std::string_view verb = action == Action::kRead ? "read" : "write";
  if (path.native().find('\0') != std::string::npos) {
    throw FileError(concat("cannot ", verb, " a file whose name holds a null character"));
  }
  const std::string ending = ending_of(path);
  if (action == Action::kRead && ending == ".laz") {
    throw FileError(concat("cannot read ", path.string(),
                           ": LAZ is compressed; unpack it to LAS first, as laszip does"));
  }
  std::string endings;
  for (const Format& format : kFormats) {
    if (action == Action::kRead ? format.read == nullptr : format.write == nullptr) continue;
    if (format.ending == ending) return format;
    if (!endings.empty()) endings += &format == &kFormats.back() ? " or " : ", ";
    endings += format.ending;
  }
  throw FileError(concat("cannot ", verb, " ", path.string(),
                         ": the name gives the format, and must end in ", endings));
}

/// A few bytes of a sparse file can announce any shape.
Array made_dense(const Triplets& triplets, const std::filesystem::path& path) {
  if (!fits_host_memory(triplets.values.dtype(), triplets.shape)) {
    throw FileError(concat("cannot read ", path.string(), " as a dense array: shape ",
                           triplets.shape, " is larger than this machine's memory"));
  }
  return triplets.to_dense();
}

void write_contents(const Format& format, const Stored& contents, Output& output) {
  if (const auto* const array = std::get_if<Array>(&contents)) {
    if (array->device() == Device::cpu()) return format.write(*array, output);
    throw DeviceError(concat("write: the array must be on the cpu, but is on ", array->device(),
                             "; bring it over with asarray"));
  }
  const Triplets triplets = checked("write", std::get<Triplets>(contents));
  if (format.write_entries != nullptr) return format.write_entries(triplets, output);
  format.write(triplets.to_dense(), output);
}

}  // namespace

std::string ending_of(const std::filesystem::path& path) {
  return lower_case((has_gzip_name(path) ? path.stem() : path).extension().native());
}

void require_writable_format(const std::filesystem::path& path) { format_of(path, Action::kWrite); }

Stored read_stored(const std::filesystem::path& path, const ReadOptions& options) {
  const Format& format = format_of(path, Action::kRead);
  try {
    ByteSource source(path);
    if (source.remaining() == 0) source.fail("the file is empty");
    return format.read(source, options.fields);
  } catch (const std::bad_alloc&) {
    throw OutOfMemoryError(concat("read: there is too little memory for ", path.string()));
  }
}

void write_together(std::span<const Outgoing> files) {
  std::deque<Output> outputs;
  for (const auto& [path, contents] : files) {
    const Format& format = format_of(path, Action::kWrite);
    write_contents(format, contents, outputs.emplace_back(path));
    outputs.back().finish();
  }
  for (Output& output : outputs) output.commit();
}

}  // namespace io

Array read(const std::filesystem::path& path, const ReadOptions& options) {
  const io::Stored stored = io::read_stored(path, options);
  if (const auto* const array = std::get_if<Array>(&stored)) return *array;
  return io::made_dense(std::get<Triplets>(stored), path);
}

Triplets read_triplets(const std::filesystem::path& path) {
  const io::Stored stored = io::read_stored(path);
  if (const auto* const triplets = std::get_if<Triplets>(&stored)) return *triplets;
  const auto& array = std::get<Array>(stored);
  if (array.rank() == 2) return nonzeros_of(array);
  throw FileError(concat("cannot read ", path.string(), " as triplets: it must hold a matrix, ",
                         "but the shape is ", array.shape()));
}

void write(const std::filesystem::path& path, const Array& array) {
  io::write_together(std::array{io::Outgoing{path, array}});
}

void write(const std::filesystem::path& path, const Triplets& triplets) {
  io::write_together(std::array{io::Outgoing{path, triplets}});
}

}  // namespace numkiln
