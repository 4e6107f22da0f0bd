#pragma once

// Points that are stored as records of named numbers, each with a type of its own.

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/byte_source.hpp"
#include "io/fields.hpp"
#include "numkiln/array.hpp"

namespace numkiln::io {

struct Property {
  std::string name;
  DType dtype;
  /// Only a list has one.
  std::optional<DType> length_type{};
};

/// Records of one kind.
struct Element {
  std::string name;
  std::int64_t count;
  std::vector<Property> properties;

  /// Of a record without its lists.
  [[nodiscard]] std::int64_t record_bytes() const;
  /// Says that the file ends after `found` records.
  [[nodiscard]] std::string cut_off_at(std::int64_t found) const;
};

/// Where the values of a property lie. Steps count bytes.
struct StoredColumn {
  DType dtype;
  const char* first;
  std::int64_t step;
};

/// The properties that `fields` names, or x, y and z.
Columns find_properties(const Element& element, const Names& fields, const ByteSource& source);

/// Fails unless `rest`, which follows the last binary record, is at most the end of a line.
void require_end(std::string_view rest, const ByteSource& source);

/// Those of `columns`, in records that follow each other and lack their lists.
std::vector<StoredColumn> columns_in(const char* records, const Element& element,
                                     const Columns& columns);

/// `count` rows, in the type that the columns promote to.
Array gather(const std::vector<StoredColumn>& columns, std::int64_t count, std::endian order,
             const ByteSource& source);

}  // namespace numkiln::io
