#pragma once

// All that changes from one launch of a kernel to the next reaches it as an array of 64-bit words.

#include <cstdint>
#include <vector>

#include "expression/gpu/layout.hpp"
#include "runtime/generated_kernel.hpp"

namespace numkiln::expression {

/// Where each word lies: for the source, which reads them, and for the launch, which writes them.
class WordMap {
 public:
  /// The number of whole packs, and of the elements after them. Tiles have instead the extents of
  /// the cross axis and the last one.
  static constexpr int kFirstCount = 0;
  static constexpr int kSecondCount = 1;

  WordMap(const Routine& routine, const Layout& layout)
      : port_words_(layout.rank + 2),
        first_port_(divisor(layout.rank)),
        first_scalar_(first_port_ + port_words_ * static_cast<int>(routine.ports.size())),
        count_(first_scalar_ + static_cast<int>(routine.shared.size())) {}

  /// For each axis but the first: the elements or tiles along it, and the factor and the shift that
  /// divide by that number.
  static int divisor(int axis) { return 2 + 3 * (axis - 1); }
  static int factor(int axis) { return divisor(axis) + 1; }
  static int shift(int axis) { return divisor(axis) + 2; }
  /// These are in bytes.
  [[nodiscard]] int offset(int port) const { return first_port_ + port * port_words_; }
  [[nodiscard]] int table_step(int port) const { return offset(port) + 1; }
  [[nodiscard]] int stride(int port, int axis) const { return offset(port) + 2 + axis; }
  [[nodiscard]] int scalar(int position) const { return first_scalar_ + position; }

  [[nodiscard]] int count() const { return count_; }
  /// Else the words go in an array of their own, after all others.
  [[nodiscard]] bool fits_parameters() const {
    return static_cast<std::size_t>(count_) <= runtime::GeneratedKernel::kMaxWords;
  }

 private:
  int port_words_;
  int first_port_;
  int first_scalar_;
  int count_;
};

struct Launch {
  std::int64_t blocks = 0;
  std::vector<std::uint64_t> words;
};

Launch fill_words(const WordMap& map, const Routine& routine, const Layout& layout,
                  const Loop& loop, const Work& work);

}  // namespace numkiln::expression
