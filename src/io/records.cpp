#include "io/records.hpp"

#include <algorithm>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "io/byte_order.hpp"

namespace numkiln::io {
namespace {

template <class To>
void copy_column(const StoredColumn& column, std::int64_t first, std::int64_t end,
                 std::endian order, To* to, std::int64_t width) {
  visit_dtype(column.dtype, [&]<class From>(From) {
    if constexpr (std::is_arithmetic_v<From> && sizeof(From) <= sizeof(To)) {
      for (std::int64_t row = first; row < end; ++row) {
        // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number
        to[row * width] = static_cast<To>(load<From>(column.first + row * column.step, order));
      }
    }
  });
}

}  // namespace

std::int64_t Element::record_bytes() const {
  std::int64_t bytes = 0;
  for (const Property& property : properties) {
    if (!property.length_type) bytes += size_of(property.dtype);
  }
  return bytes;
}

std::string Element::cut_off_at(std::int64_t found) const {
  return concat("the file is cut off: its header counts ", count, " of '", excerpt(name),
                "', but it holds ", found);
}

Columns find_properties(const Element& element, const Names& fields, const ByteSource& source) {
  Names names;
  for (const Property& property : element.properties) names.push_back(property.name);
  const Columns columns = find_fields(names, fields, source);
  for (const std::size_t column : columns) {
    if (!element.properties[column].length_type) continue;
    source.fail(concat("its property '", excerpt(names[column]), "' is a list, not a column"));
  }
  return columns;
}

void require_end(std::string_view rest, const ByteSource& source) {
  if (rest.empty() || rest == "\n" || rest == "\r\n") return;
  source.fail(concat(rest.size(), " bytes follow the records that its header counts"));
}

std::vector<StoredColumn> columns_in(const char* records, const Element& element,
                                     const Columns& columns) {
  std::vector<std::int64_t> offsets{0};
  for (const Property& property : element.properties) {
    offsets.push_back(offsets.back() + (property.length_type ? 0 : size_of(property.dtype)));
  }
  std::vector<StoredColumn> stored;
  for (const std::size_t column : columns) {
    stored.push_back({element.properties[column].dtype, records + offsets[column], offsets.back()});
  }
  return stored;
}

Array gather(const std::vector<StoredColumn>& columns, std::int64_t count, std::endian order,
             const ByteSource& source) {
  // These stay in the cache from the first column to the last.
  constexpr std::int64_t kRowsAtOnce = 512;
  DType dtype = columns[0].dtype;
  for (const StoredColumn& column : columns) dtype = promote(dtype, column.dtype);
  const std::int64_t width = std::ssize(columns);
  const Array array = source.allocate(dtype, {count, width});
  visit_dtype(dtype, [&]<class To>(To) {
    if constexpr (std::is_arithmetic_v<To>) {
      for (std::int64_t first = 0; first < count; first += kRowsAtOnce) {
        for (std::int64_t at = 0; at < width; ++at) {
          copy_column(columns[at], first, std::min(first + kRowsAtOnce, count), order,
                      array.mutable_data<To>() + at, width);
        }
      }
    }
  });
  return array;
}

}  // namespace numkiln::io
