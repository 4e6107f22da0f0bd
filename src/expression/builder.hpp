#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <vector>

#include "expression/routine.hpp"

namespace numkiln::expression {

class Builder;

/// A number that a routine will compute. Arithmetic on it, from values.hpp, adds to the routine.
struct Value {
  Builder* builder = nullptr;
  int id = kNoValue;
  DType type = DType::kBool;
};

/// Writes a routine. What is asked for twice is computed once, and what is never used is dropped.
class Builder {
 public:
  /// These give the number of the port. All inputs come before the first output.
  int add_input(const Port& port);
  int add_output(const Port& port);

  Value constant(DType type, std::uint64_t bits);
  /// The word at `position` among the scalars that the routine is run with.
  Value scalar(DType type, int position);
  Value load(int port, int component);
  Value gather(int port, Value index, int component);
  void store(int port, int component, Value value);
  void refuse_if(Value condition);
  Value emit(Op op, DType type, std::initializer_list<Value> arguments,
             std::uint64_t immediate = 0);

  /// Whether all elements have the same value.
  [[nodiscard]] bool is_shared(Value value) const { return is_shared_[value.id]; }

  Routine finish();

 private:
  Value add(const Instruction& instruction);
  [[nodiscard]] std::vector<bool> find_used() const;

  Routine routine_;
  std::vector<Instruction> code_;
  std::vector<bool> is_shared_;
  std::map<Instruction, int> known_;
  std::vector<Instruction> stores_;
};

}  // namespace numkiln::expression
