#include "expression/cpu/schedule.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace numkiln::expression {
namespace {

/// Long enough to pay for calling a step, and short enough that several fit the first cache.
constexpr std::int64_t kSlotBytes = 2 * kKiB;
/// A routine with very many slots gets shorter blocks.
constexpr std::int64_t kMostScratchBytes = 256 * kKiB;
constexpr std::int64_t kShortestBlock = 64;

/// These are filled once, or only when their source moves, so they keep their slots.
bool keeps_slot(Op op) { return op <= Op::kLoad; }

double nanoseconds_of(const Instruction& instruction) {
  const bool is_slow = instruction.op >= Op::kSharedPower || instruction.op == Op::kRemainder ||
                       instruction.op == Op::kWholePower || instruction.op == Op::kGather;
  return (is_slow ? 0.15 : 0.015) * static_cast<double>(size_of(instruction.type));
}

void assign_slots(Schedule& schedule, const Routine& routine, std::vector<int> last_use) {
  const std::vector<Instruction>& body = routine.body;
  for (int port = 0; port < routine.input_count; ++port) {
    schedule.first_slot.push_back(schedule.slot_count);
    schedule.slot_count += routine.ports[port].width;
  }
  std::vector<int> free_slots;
  const auto slot_for = [&](const Instruction& instruction) {
    if (instruction.op == Op::kLoad)
      return schedule.first_slot[instruction.port] + static_cast<int>(instruction.immediate);
    if (keeps_slot(instruction.op) || free_slots.empty()) return schedule.slot_count++;
    const int slot = free_slots.back();
    free_slots.pop_back();
    return slot;
  };
  for (int id = 0; id < std::ssize(body); ++id) {
    if (schedule.holder[id] != id || body[id].op == Op::kStore) continue;
    schedule.slot[id] = slot_for(body[id]);
    for (const int argument : body[id].arguments) {
      if (argument == kNoValue) continue;
      const int used = schedule.holder[argument];
      if (last_use[used] != id || keeps_slot(body[used].op)) continue;
      free_slots.push_back(schedule.slot[used]);
      last_use[used] = kNoValue;  // it may be an argument twice
    }
  }
}

}  // namespace

Schedule::Schedule(const Routine& routine)
    : holder(routine.body.size()), slot(routine.body.size()) {
  const std::vector<Instruction>& body = routine.body;
  const auto count = static_cast<int>(body.size());
  std::vector<int> last_use(count);
  for (int id = 0; id < count; ++id) {
    holder[id] = body[id].op == Op::kReinterpret ? holder[body[id].arguments[0]] : id;
    for (const int argument : body[id].arguments) {
      if (argument != kNoValue) last_use[holder[argument]] = id;
    }
    widest = std::max(widest, size_of(body[id].type));
    nanoseconds_per_element += nanoseconds_of(body[id]);
  }
  assign_slots(*this, routine, std::move(last_use));
  const std::int64_t slot_bytes = std::min(kSlotBytes, kMostScratchBytes / std::max(slot_count, 1));
  block = std::max(slot_bytes / widest / kShortestBlock, std::int64_t{1}) * kShortestBlock;

  // Only the very last step may: the output may be an input that earlier steps read.
  const int before_store = count - 2;
  if (body.back().arguments[0] == before_store && holder[before_store] == before_store &&
      body[before_store].op >= Op::kConvert) {
    result = before_store;
  }
}

}  // namespace numkiln::expression
