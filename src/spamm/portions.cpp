#include "spamm/portions.hpp"

#include <algorithm>
#include <iterator>

#include "core/arithmetic.hpp"
#include "core/float16.hpp"
#include "runtime/cluster/parcels.hpp"
#include "runtime/cpu/processor.hpp"
#include "spamm/arguments.hpp"
#include "spamm/excerpt.hpp"
#include "spamm/product.hpp"

namespace numkiln::tiled {
namespace {

using runtime::as_array;
using runtime::records_in;

/// The places in a Portion. Each factor has blocks, norms and tiles.
enum : std::uint8_t { kOutputs = 0, kSteps = 1, kFirstOfA = 2, kFirstOfB = 5 };

/// So that a large share, too, has copies to overlap with its products.
constexpr std::int64_t kMostPortionBytes = 1024 * kMiB;

template <class Record>
std::vector<Record> copy_of(const Array& bytes) {
  const std::span<const Record> records = records_in<Record>(bytes);
  return {records.begin(), records.end()};
}

Matrix factor_in(const runtime::Errand& errand, std::span<const Array> arrays, const Matrix& like) {
  Matrix matrix = assemble(errand, like.shape, copy_of<Block>(arrays[0]),
                           errand.bring(arrays[2], like.dtype()), records_in<double>(arrays[1]));
  matrix.traits.largest = like.traits.largest;
  matrix.traits.is_finite = like.traits.is_finite;
  return matrix;
}

/// Of tiles on the host, rounded once.
Array sum_of(Int64 count, FunctionRef<Array(Int64)> term) {
  std::vector<double> sums;
  Array tiles;
  for (Int64 at = 0; at < count; ++at) {
    tiles = term(at);
    sums.resize(tiles.size());
    visit_floating(tiles.dtype(), [&]<class T>(T) {
      T* value = static_cast<T*>(tiles.mutable_data());
      for (double& sum : sums) {
        sum += widened(*value);
        *value++ = round_to<T>(sum);
      }
    });
  }
  return tiles;
}

}  // namespace

/// The tiles of a factor that some steps read.
class Portions::Selection {
 public:
  explicit Selection(const Factor& factor) : factor_(factor), masks_(factor.blocks.size()) {}

  /// Returns how many of them are new.
  int add(int entry, Mask tiles) {
    if (masks_[entry] == 0) entries_.push_back(entry);
    const int fresh = count_tiles(tiles & ~unsigned{masks_[entry]});
    masks_[entry] |= tiles;
    return fresh;
  }

  void clear() {
    for (const int entry : entries_) masks_[entry] = 0;
    entries_.clear();
  }

  void append_to(Portion& portion, const runtime::Errand& errand) {
    std::ranges::sort(entries_);
    std::vector<Block> blocks;
    std::vector<double> norms;
    for (const int entry : entries_) {
      blocks.emplace_back(factor_.blocks[entry]).present = masks_[entry];
      const auto first = factor_.norms.begin() + Int64{entry} * kTilesInBlock;
      norms.insert(norms.end(), first, first + kTilesInBlock);
    }
    pack_places(blocks);
    portion.insert(portion.end(),
                   {as_array(blocks), as_array(norms), take_tiles(errand, factor_.matrix, blocks)});
  }

  /// Of a block, among those that were appended.
  [[nodiscard]] int place_of(int entry) const {
    return static_cast<int>(std::ranges::lower_bound(entries_, entry) - entries_.begin());
  }

 private:
  const Factor& factor_;
  std::vector<Mask> masks_;
  std::vector<int> entries_;
};

Portions::Portions(const runtime::Errand& errand, const Matrix& a, const Matrix& b,
                   const Plan& plan)
    : a_{a, a.blocks.read(errand.worker()), a.norms.read(errand.worker())},
      b_{b, b.blocks.read(errand.worker()), b.norms.read(errand.worker())},
      threshold_(plan.report.threshold),
      outputs_(plan.outputs.read(errand.worker())),
      steps_(plan.steps.read(errand.worker())),
      products_{0} {
  for (const Output& output : outputs_) {
    products_.push_back(products_.back());
    for (const Step& step : steps_of(output)) products_.back() += count_tiles(step.products);
  }
}

Int64 Portions::select(const Output& output, Selection& a, Selection& b) const {
  Int64 fresh = 0;
  for (const Step& step : steps_of(output)) {
    const Read read = tiles_read_by(step);
    fresh += a.add(step.a_block, read.a) + b.add(step.b_block, read.b);
  }
  return fresh;
}

Int64 Portions::tiles_moved_for(Int64 begin, Int64 end) const {
  Selection a(a_);
  Selection b(b_);
  Int64 tiles = 0;
  for (const Output& output : std::span(outputs_).subspan(begin, end - begin))
    tiles += select(output, a, b) + count_tiles(output.tiles);
  return tiles;
}

std::vector<Int64> Portions::cut(Int64 begin, Int64 end, Int64 bytes) const {
  const Int64 most = bytes / (kTileSize * size_of(a_.matrix.dtype()));
  Selection a(a_);
  Selection b(b_);
  const auto add = [&](const Output& output) {
    return kCopiesOfFactor * select(output, a, b) + count_tiles(output.tiles);
  };
  std::vector<Int64> starts{begin};
  for (Int64 at = begin, held = 0; at < end; ++at) {
    held += add(outputs_[at]);
    if (held <= most || at == starts.back()) continue;
    starts.push_back(at);
    a.clear();
    b.clear();
    held = add(outputs_[at]);
  }
  if (begin < end) starts.push_back(end);
  return starts;
}

Int64 Portions::parts_of(Int64 output, Int64 bytes) const {
  constexpr Int64 kTilesOfStep = Int64{2} * kFan * kCopiesOfFactor;
  const Int64 room = bytes / (kTileSize * size_of(a_.matrix.dtype())) - kTilesInBlock;
  return ceil_div(outputs_[output].step_count, std::max<Int64>(room / kTilesOfStep, 1));
}

Portion Portions::take_part(const runtime::Errand& errand, Int64 output, Int64 part,
                            Int64 parts) const {
  Output some = outputs_[output];
  const Int64 first = even_start(some.step_count, parts, part);
  some.first_step += first;
  some.step_count = static_cast<int>(even_start(some.step_count, parts, part + 1) - first);
  return take(errand, {&some, 1});
}

Portion Portions::take(const runtime::Errand& errand, Int64 begin, Int64 end) const {
  return take(errand, std::span(outputs_).subspan(begin, end - begin));
}

Portion Portions::take(const runtime::Errand& errand, std::span<const Output> whole) const {
  Selection a(a_);
  Selection b(b_);
  std::vector<Output> outputs;
  std::vector<Step> steps;
  int tiles = 0;
  for (const Output& output : whole) {
    if (output.tiles == 0) continue;
    outputs.push_back(
        {std::ssize(steps), output.step_count, output.row, output.column, tiles, output.tiles});
    tiles += count_tiles(output.tiles);
    std::ranges::copy(steps_of(output), std::back_inserter(steps));
    select(output, a, b);
  }
  Portion portion{as_array(outputs), {}};
  a.append_to(portion, errand);
  b.append_to(portion, errand);
  for (Step& step : steps) {
    step.a_block = a.place_of(step.a_block);
    step.b_block = b.place_of(step.b_block);
  }
  portion[kSteps] = as_array(steps);
  return portion;
}

Array Portions::compute(const runtime::Errand& errand, const Portion& portion) const {
  const std::span<const Output> outputs = records_in<Output>(portion[kOutputs]);
  const DType dtype = a_.matrix.dtype();
  if (outputs.empty()) return Array::empty(dtype, {0, kTile, kTile});
  const Matrix a = factor_in(errand, std::span(portion).subspan(kFirstOfA), a_.matrix);
  const Matrix b = factor_in(errand, std::span(portion).subspan(kFirstOfB), b_.matrix);
  const std::span<const Step> steps = records_in<Step>(portion[kSteps]);
  const Plan plan{{errand, outputs}, {errand, steps}, std::ssize(steps), {.threshold = threshold_}};
  runtime::Context& worker = errand.worker();
  const Array tiles = worker.allocate(
      dtype, {outputs.back().first + count_tiles(outputs.back().tiles), kTile, kTile});
  execute(errand, plan, a, b, tiles_in(tiles, {a.shape[0], b.shape[1]}), Progress::kSilent);
  return asarray(tiles, Device::cpu(), worker.stream());
}

void Portions::put(const runtime::Errand& errand, Int64 begin, Int64 end, const Array& tiles,
                   const Tiles& c) const {
  std::vector<Block> targets(end - begin);
  std::ranges::transform(std::span(outputs_).subspan(begin, end - begin), targets.begin(),
                         &Output::block);
  std::vector<Block> computed = targets;
  pack_places(computed);
  std::ranges::sort(computed, {},
                    [](const Block& block) { return std::pair(block.row, block.column); });
  for (Block& block : targets) {
    // A dense product has its zeros too.
    if (!c.is_packed)
      block =
          whole_block(c.rows, c.columns, Int64{block.row} * blocks_along(c.columns) + block.column);
  }
  copy_tiles(errand,
             assemble(errand, {c.rows, c.columns}, std::move(computed),
                      errand.bring(tiles, tiles.dtype())),
             targets, c);
}

void execute_on(const runtime::Crew& crew, const runtime::Errand& host, const Plan& plan,
                const Matrix& a, const Matrix& b, const Tiles& c) {
  const Portions portions(host, a, b, plan);
  const Int64 tiles = a.traits.tiles + b.traits.tiles + portions.count() * kTilesInBlock;
  const runtime::Cost cost =
      cost_of(static_cast<double>(plan.report.kept), static_cast<double>(tiles), a.dtype());
  const std::vector<std::int64_t> shares = crew.share_out(
      portions.count(),
      [&](Int64 output) { return static_cast<double>(portions.products_before(output)); },
      [&](DeviceKind kind) { return runtime::seconds_on(kind, cost, cpu::core_count()); });
  const auto bytes_of_portion = [&](int member) {
    return std::min(crew.budget(member) / crew.queues(member), kMostPortionBytes);
  };
  std::vector<std::vector<Int64>> starts;
  std::vector<std::int64_t> counts;
  for (int member = 0; member < crew.size(); ++member) {
    starts.push_back(portions.cut(shares[member], shares[member + 1], bytes_of_portion(member)));
    counts.push_back(std::ssize(starts.back()) - 1);
  }
  crew.run(counts, [&](const runtime::Crew::Task& task) {
    const Int64 begin = starts[task.member][task.index];
    const Int64 end = starts[task.member][task.index + 1];
    const runtime::Errand own_host(crew.name(), task.execution, Device::cpu(), Device::cpu());
    const runtime::Errand errand(crew.name(), task.execution, Device::cpu(), task.device);
    const Int64 parts =
        end - begin == 1 ? portions.parts_of(begin, bytes_of_portion(task.member)) : 1;
    const auto compute_part = [&](Int64 part) {
      return portions.compute(errand, portions.take_part(own_host, begin, part, parts));
    };
    portions.put(own_host, begin, end,
                 parts > 1 ? sum_of(parts, compute_part)
                           : portions.compute(errand, portions.take(own_host, begin, end)),
                 c);
  });
}

}  // namespace numkiln::tiled
