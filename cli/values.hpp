#pragma once

// Numbers, types and sizes as they are written on the command line.

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "numkiln/operand.hpp"

namespace numkiln::cli {

/// The flags are wrong, and not the data.
class WrongCall : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Such as 3, -2.5e3, 1+2j, inf or True.
std::optional<Number> parse_number(std::string_view text);

/// The array in a file, for a word that is no number.
Array read_value(const std::string& word);

/// The array in a file. A column of reals, as a table gives, becomes a vector of integers.
Array read_whole_numbers(const std::string& name);

/// NumPy's name, such as float32.
std::optional<DType> parse_dtype(std::string_view text);

/// Such as 4096 or 64x64. Throws WrongCall.
Shape parse_extents(std::string_view text);

}  // namespace numkiln::cli
