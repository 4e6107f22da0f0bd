#include "expression/builder.hpp"

#include <algorithm>

namespace numkiln::expression {
namespace {

int append(std::vector<Instruction>& code, const Instruction& instruction) {
  code.push_back(instruction);
  return static_cast<int>(code.size()) - 1;
}

}  // namespace

int Builder::add_input(const Port& port) {
  ++routine_.input_count;
  return add_output(port);
}

int Builder::add_output(const Port& port) {
  routine_.ports.push_back(port);
  return static_cast<int>(routine_.ports.size()) - 1;
}

Value Builder::constant(DType type, std::uint64_t bits) {
  return emit(Op::kConstant, type, {}, bits);
}

Value Builder::scalar(DType type, int position) { return emit(Op::kScalar, type, {}, position); }

Value Builder::load(int port, int component) {
  return add({.op = Op::kLoad,
              .type = routine_.ports[port].type,
              .port = port,
              .immediate = static_cast<std::uint64_t>(component)});
}

Value Builder::gather(int port, Value index, int component) {
  return add({Op::kGather,
              routine_.ports[port].type,
              {index.id, kNoValue, kNoValue},
              port,
              static_cast<std::uint64_t>(component)});
}

void Builder::store(int port, int component, Value value) {
  stores_.push_back({Op::kStore,
                     value.type,
                     {value.id, kNoValue, kNoValue},
                     port,
                     static_cast<std::uint64_t>(component)});
}

void Builder::refuse_if(Value condition) { emit(Op::kRefuse, DType::kBool, {condition}); }

Value Builder::emit(Op op, DType type, std::initializer_list<Value> arguments,
                    std::uint64_t immediate) {
  Instruction instruction{.op = op, .type = type, .immediate = immediate};
  std::ranges::transform(arguments, instruction.arguments.begin(), &Value::id);
  return add(instruction);
}

Value Builder::add(const Instruction& instruction) {
  const auto [entry, is_new] = known_.try_emplace(instruction, static_cast<int>(code_.size()));
  if (is_new) {
    const bool touches_array = instruction.op >= Op::kLoad && instruction.op <= Op::kStore;
    code_.push_back(instruction);
    is_shared_.push_back(!touches_array && std::ranges::all_of(instruction.arguments, [&](int id) {
      return id == kNoValue || is_shared_[id];
    }));
  }
  return {this, entry->second, instruction.type};
}

std::vector<bool> Builder::find_used() const {
  std::vector<bool> used(code_.size());
  for (std::size_t id = code_.size(); id-- > 0;) {
    if (code_[id].op == Op::kStore || code_[id].op == Op::kRefuse) used[id] = true;
    for (const int argument : code_[id].arguments) {
      if (used[id] && argument != kNoValue) used[argument] = true;
    }
  }
  return used;
}

Routine Builder::finish() {
  for (const Instruction& store : stores_) add(store);
  const std::vector<bool> used = find_used();
  std::vector<int> in_prologue(code_.size(), kNoValue);
  std::vector<int> in_body(code_.size(), kNoValue);
  const auto bring_into_body = [&](int id) {
    if (in_body[id] != kNoValue) return in_body[id];
    if (code_[id].op == Op::kConstant) return in_body[id] = append(routine_.body, code_[id]);
    routine_.shared.push_back(in_prologue[id]);
    return in_body[id] = append(routine_.body, {.op = Op::kScalar,
                                                .type = code_[id].type,
                                                .immediate = routine_.shared.size() - 1});
  };
  const std::size_t first_store = code_.size() - stores_.size();
  for (std::size_t id = 0; id < code_.size(); ++id) {
    if (id == first_store) {
      // No scalar may come between the stores.
      for (const Instruction& store : stores_) bring_into_body(store.arguments[0]);
    }
    if (!used[id]) continue;
    Instruction instruction = code_[id];
    for (int& argument : instruction.arguments) {
      if (argument != kNoValue)
        argument = is_shared_[id] ? in_prologue[argument] : bring_into_body(argument);
    }
    if (is_shared_[id]) {
      in_prologue[id] = append(routine_.prologue, instruction);
    } else {
      in_body[id] = append(routine_.body, instruction);
      routine_.body_can_refuse |= instruction.op == Op::kRefuse;
    }
  }
  return std::move(routine_);
}

}  // namespace numkiln::expression
