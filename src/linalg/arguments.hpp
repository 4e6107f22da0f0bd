#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "numkiln/array.hpp"
#include "runtime/job.hpp"

namespace numkiln::linalg {

/// Checks the array arguments of one call against each other, and broadcasts them to one batch.
class Arguments {
 public:
  Arguments(std::string_view function, std::string_view name, const Array& matrices);

  void add_pivots(const Array& pivots);
  void add_right_hand_sides(const Array& b, bool vector);

  [[nodiscard]] std::string_view function() const { return function_; }
  /// The type in which the work is done.
  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& batch() const { return batch_; }
  [[nodiscard]] std::int64_t order() const { return order_; }
  [[nodiscard]] std::int64_t right_hand_sides() const { return right_hand_sides_; }
  [[nodiscard]] Shape solution_shape() const;

  /// In the order in which they were added.
  [[nodiscard]] std::vector<runtime::Input> inputs() const;

 private:
  struct Entry {
    std::string_view name;
    const Array* array;
    /// The axes after the batch.
    int item_rank;
    bool is_indices;
  };

  void add(const Entry& entry);

  std::string_view function_;
  std::vector<Entry> entries_;
  DType dtype_;
  Shape batch_;
  std::int64_t order_ = 0;
  std::int64_t right_hand_sides_ = 0;
  bool is_vector_ = false;
};

}  // namespace numkiln::linalg
