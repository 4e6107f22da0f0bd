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

  for (int port = 0; port < routine.input_count; ++port) {
    first_slot.push_back(slot_count);
    slot_count += routine.ports[port].width;
  }
  std::vector<int> free_slots;
  for (int id = 0; id < count; ++id) {
    // A store needs no slot.
    if (holder[id] != id || body[id].op == Op::kStore) continue;
    if (body[id].op == Op::kLoad) {
      slot[id] = first_slot[body[id].port] + static_cast<int>(body[id].immediate);
    } else if (keeps_slot(body[id].op) || free_slots.empty()) {
      slot[id] = slot_count++;
    } else {
      slot[id] = free_slots.back();
      free_slots.pop_back();
    }
    for (const int argument : body[id].arguments) {
      if (argument == kNoValue) continue;
      const int used = holder[argument];
      if (last_use[used] != id || keeps_slot(body[used].op)) continue;
      free_slots.push_back(slot[used]);
      last_use[used] = kNoValue;  // it may be an argument twice
    }
  }
  const std::int64_t slot_bytes = std::min(kSlotBytes, kMostScratchBytes / slot_count);
  block = std::max(slot_bytes / widest / kShortestBlock, std::int64_t{1}) * kShortestBlock;

  // Only the very last step may: the output may be an input that earlier steps read.
  const int before_store = count - 2;
  if (body.back().arguments[0] == before_store && holder[before_store] == before_store &&
      body[before_store].op >= Op::kConvert) {
    result = before_store;
  }
}

}  // namespace numkiln::expression
