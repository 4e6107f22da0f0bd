#include "io/output.hpp"

#include <array>
#include <charconv>

#include "core/arithmetic.hpp"
#include "core/dtypes.hpp"
#include "core/float16.hpp"
#include "core/text.hpp"
#include "io/text/letters.hpp"
#include "numkiln/error.hpp"

namespace numkiln::io {

bool has_gzip_name(const std::filesystem::path& path) {
  return lower_case(path.extension().native()) == ".gz";
}

Output::Output(const std::filesystem::path& path) : file_(path) {
  if (has_gzip_name(path)) gzip_.emplace(file_);
}

void Output::append(std::string_view bytes) {
  if (pending_.size() + bytes.size() < kMiB) {
    pending_ += bytes;
    return;
  }
  write(pending_);
  pending_.clear();
  write(bytes);
}

void Output::finish() {
  if (is_finished_) return;
  write(pending_);
  if (gzip_) gzip_->finish();
  file_.sync();
  is_finished_ = true;
}

void Output::commit() {
  finish();
  file_.commit_unsynced();
}

void Output::write(std::string_view bytes) { gzip_ ? gzip_->write(bytes) : file_.write(bytes); }

Rows::Rows(const Array& array, std::string_view format) : array_(array), format_(format) {
  if (is_complex(array.dtype())) {
    throw DTypeError(concat("write: ", format, " holds real numbers, but the array is ",
                            array.dtype(), "; use .npy"));
  }
  if (array.rank() > 2 || width() == 0) {
    throw ArgumentError(concat("write: ", format, " holds rows of numbers, but the shape is ",
                               array.shape(), "; use .npy"));
  }
}

void Rows::require_points() const {
  if (width() == 3) return;
  throw ArgumentError(concat("write: ", format_, " holds points of shape (n, 3), but the shape is ",
                             array_.shape(), "; use .npy or .csv"));
}

long double Rows::at(std::int64_t row, std::int64_t column) const {
  std::int64_t offset = array_.rank() > 0 ? row * array_.strides()[0] : 0;
  if (array_.rank() > 1) offset += column * array_.strides()[1];
  const char* const element = static_cast<const char*>(array_.data()) + offset * size_of(dtype());
  if (dtype() == DType::kBool) return *element != 0 ? 1 : 0;
  return visit_with_float16(dtype(), [&]<class T>(T) {
    if constexpr (kIsComplex<T>) {
      return 0.0L;
    } else {
      return static_cast<long double>(widened(load<T>(element, std::endian::native)));
    }
  });
}

void Rows::append_text(std::int64_t row, std::int64_t column, std::string& text) const {
  std::array<char, 32> digits{};
  const auto spell = [&](auto number) {
    return std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  };
  const long double value = at(row, column);
  if (!is_real(dtype())) {
    text += value < 0 ? spell(static_cast<std::int64_t>(value))
                      : spell(static_cast<std::uint64_t>(value));
    return;
  }
  const std::string_view spelled = spell(static_cast<double>(value));
  text += spelled;
  // Else a first row of 0, 1, 2 would look like the numbers of the columns.
  if (spelled.find_first_of(".en") == std::string_view::npos) text += ".0";
}

void Rows::fail_to_hold(DType dtype, std::int64_t row, std::int64_t column) const {
  std::string value;
  append_text(row, column, value);
  throw ArgumentError(concat("write: ", format_, " holds ", dtype, ", which would change the ",
                             value, " at ", Shape{row, column}, "; convert the array to ", dtype,
                             " first, or use .npy"));
}

}  // namespace numkiln::io
