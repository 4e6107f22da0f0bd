#pragma once

// The operations of a routine in C. Every character comes from these files: a formula contributes
// only its operations and the bits of its numbers.

#include <array>
#include <set>
#include <string>
#include <string_view>

#include "expression/routine.hpp"

namespace numkiln::expression {

/// Such as "uchar", or with 4 lanes "uchar4".
std::string type_in_c(DType type, int lanes = 1);

/// The number of this type whose bits are at the low end of `word`.
std::string from_bits(DType type, std::string_view word);

class Speller {
 public:
  explicit Speller(const Routine& routine);

  /// An operation from kConvert on, given the names of its arguments.
  std::string spell(const Instruction& instruction, const std::array<std::string, 3>& arguments);

  /// The definitions of the functions that `spell` has used.
  [[nodiscard]] std::string helpers() const;

 private:
  std::string call(std::string_view function, DType type, const std::string& a,
                   const std::string& b);
  std::string helper(std::string_view name, DType type, std::string_view body, const std::string& a,
                     const std::string& b);
  std::string spell_real(const Instruction& instruction, const std::string& a,
                         const std::string& b);
  std::string spell_integer(const Instruction& instruction, const std::string& a,
                            const std::string& b);

  /// Inlining hundreds of calls of the maths library takes a compiler minutes.
  bool inlines_ = true;
  std::set<std::string> helpers_;
};

}  // namespace numkiln::expression
