#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "numkiln/array.hpp"
#include "numkiln/export.hpp"
#include "numkiln/triplets.hpp"

namespace numkiln {

struct ReadOptions {
  /// The columns to read, in this order, from a file of points or text. Each is a name or, in a
  /// text table, a position from "0". Empty means x, y and z, or every column of a table without
  /// them.
  std::vector<std::string> fields{};
};

/// Reads an array to the CPU. The name's ending gives the format: `.npy`, `.ply`, `.pcd`, `.bin`
/// (KITTI), `.las`, `.xyz`, `.extxyz`, `.csv`, `.tsv`, `.txt`, `.fvecs`, `.bvecs`, `.ivecs` or
/// `.mtx`, each also with `.gz`. A sparse matrix is made dense. A file that is damaged or ambiguous
/// is a FileError.
NUMKILN_API Array read(const std::filesystem::path& path, const ReadOptions& options = {});

/// Reads a matrix as its entries: those that a sparse file lists, with their mirror images if it
/// has a symmetry, or those of any other file that are not zero.
NUMKILN_API Triplets read_triplets(const std::filesystem::path& path);

/// Writes an array that is on the CPU, in any of those formats but `.pcd`, `.bin`, `.las` and
/// `.extxyz`, or uint8 as a `.png`. A value that the format cannot hold exactly is an error. The
/// file appears whole or not at all.
NUMKILN_API void write(const std::filesystem::path& path, const Array& array);

/// Writes the entries to `.mtx`, and the dense matrix to any other format.
NUMKILN_API void write(const std::filesystem::path& path, const Triplets& triplets);

}  // namespace numkiln
