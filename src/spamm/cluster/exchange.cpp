#include "spamm/cluster/exchange.hpp"

#include <algorithm>
#include <map>

#include "core/dtypes.hpp"
#include "core/float16.hpp"
#include "core/views.hpp"
#include "runtime/cluster/parcels.hpp"
#include "spamm/excerpt.hpp"

namespace numkiln::tiled {
namespace {

using runtime::as_array;
using runtime::Parcel;
using runtime::records_in;

/// Lists of items, by the rank that owns a strip.
template <class Item>
class ByOwner {
 public:
  ByOwner(const Ranks& ranks, Int64 rows) : ranks_(ranks), rows_(rows) {}

  void add(int strip, const Item& item) {
    // Strips mostly come in runs.
    if (!last_strips_.holds(strip)) {
      const int owner = owner_of(strip, ranks_, rows_);
      last_strips_ = Strips::of(owner, ranks_, rows_);
      last_ = &lists[owner];
    }
    last_->push_back(item);
  }

  [[nodiscard]] std::vector<Parcel> as_parcels() const {
    std::vector<Parcel> parcels;
    parcels.reserve(lists.size());
    for (const auto& [owner, items] : lists) parcels.push_back({owner, {as_array(items)}});
    return parcels;
  }

  std::map<int, std::vector<Item>> lists;

 private:
  const Ranks& ranks_;
  Int64 rows_;
  Strips last_strips_{0, 0};
  std::vector<Item>* last_ = nullptr;
};

template <class Record>
std::vector<Record> joined(std::span<const Parcel> parcels, std::size_t place) {
  std::vector<Record> all;
  for (const Parcel& parcel : parcels) {
    const std::span<const Record> records = records_in<Record>(parcel.arrays[place]);
    all.insert(all.end(), records.begin(), records.end());
  }
  return all;
}

Array no_tiles(DType dtype) { return Array::empty(dtype, {0, kTile, kTile}); }

template <class T>
Array taken(const Array& from, std::span<const Int64> places) {
  Array result = Array::empty(from.dtype(), {std::ssize(places)});
  const auto* const values = static_cast<const T*>(from.data());
  std::ranges::transform(places, static_cast<T*>(result.mutable_data()),
                         [&](Int64 at) { return values[at]; });
  return result;
}

}  // namespace

Traits shared_traits(Traits own, const Ranks& ranks) {
  own.largest = ranks.largest(own.largest);
  own.is_finite = ranks.largest(own.is_finite ? 0 : 1) == 0;
  return own;
}

Triplets own_entries(const runtime::Errand& host, const Triplets& entries, DType dtype,
                     const Ranks& ranks) {
  const Array values = host.bring(entries.values, dtype);
  ByOwner<Int64> places(ranks, entries.shape[0]);
  const auto* const rows = entries.rows.data<std::int64_t>();
  for (Int64 at = 0, count = values.size(); at < count; ++at)
    places.add(static_cast<int>(rows[at] / kBlock), at);
  std::vector<Parcel> parcels;
  parcels.reserve(places.lists.size());
  for (const auto& list : places.lists) {
    parcels.push_back(
        {list.first,
         {taken<Int64>(entries.rows, list.second), taken<Int64>(entries.columns, list.second),
          visit_floating(dtype, [&]<class T>(T) { return taken<T>(values, list.second); })}});
  }
  parcels = route(ranks, parcels);
  const Array no_indices = Array::empty(DType::kInt64, {0});
  return {entries.shape, join_rows(parcels, 0, no_indices), join_rows(parcels, 1, no_indices),
          join_rows(parcels, 2, Array::empty(dtype, {0}))};
}

Matrix columns_of_others(const runtime::Errand& errand, const Matrix& matrix, const Ranks& ranks) {
  const Strips own = Strips::own(ranks, matrix.shape[1]);
  ByOwner<Block> leaving(ranks, matrix.shape[1]);
  for (const Block& block : matrix.pattern->blocks) {
    if (block.present != 0 && !own.holds(block.column)) leaving.add(block.column, block);
  }
  std::vector<Parcel> parcels = leaving.as_parcels();
  for (Parcel& parcel : parcels)
    parcel.arrays.push_back(take_tiles(errand, matrix, leaving.lists[parcel.peer]));
  parcels = route(ranks, parcels);
  std::vector<Block> blocks = joined<Block>(parcels, 0);
  pack_places(blocks);
  return assemble(errand, matrix.shape, std::move(blocks),
                  errand.bring(join_rows(parcels, 1, no_tiles(matrix.dtype())), matrix.dtype()));
}

Matrix fetch_norms(const runtime::Errand& errand, const Matrix& a, const Matrix& b,
                   const Ranks& ranks) {
  std::vector<int> strips;
  for (const Block& block : a.pattern->blocks) {
    if (block.present != 0) strips.push_back(block.column);
  }
  std::ranges::sort(strips);
  strips.erase(std::ranges::unique(strips).begin(), strips.end());
  ByOwner<int> wanted(ranks, b.shape[0]);
  for (const int strip : strips) wanted.add(strip, strip);

  const std::vector<double> own_norms = b.norms.read(errand.worker());
  std::vector<Parcel> parcels = route(ranks, wanted.as_parcels());
  for (Parcel& parcel : parcels) {
    std::vector<Block> blocks;
    std::vector<double> norms;
    for (const int strip : records_in<int>(parcel.arrays[0])) {
      const std::span<const Block> own = b.pattern->strip(strip);
      const auto first = own_norms.begin() + b.pattern->starts[strip] * kTilesInBlock;
      blocks.insert(blocks.end(), own.begin(), own.end());
      norms.insert(norms.end(), first, first + std::ssize(own) * kTilesInBlock);
    }
    parcel.arrays = {as_array(blocks), as_array(norms)};
  }
  parcels = route(ranks, parcels);
  Matrix fetched =
      assemble(errand, b.shape, joined<Block>(parcels, 0),
               errand.worker().allocate(b.dtype(), {0, kTile, kTile}), joined<double>(parcels, 1));
  fetched.traits = shared_traits(b.traits, ranks);
  return fetched;
}

Matrix fetch_tiles(const runtime::Errand& errand, const Matrix& norms_of_b, const Matrix& b,
                   const Plan& plan, const Ranks& ranks) {
  runtime::Context& worker = errand.worker();
  std::vector<Block> blocks = norms_of_b.pattern->blocks;
  for (Block& block : blocks) block.present = 0;
  const Records<Step> steps = plan.steps.fetch(worker);
  for (const Output& output : plan.outputs.read(worker)) {
    for (const Step& step : steps.span().subspan(output.first_step, output.step_count))
      blocks[step.b_block].present |= tiles_read_by(step).b;
  }
  const Array tiles = worker.allocate(b.dtype(), {pack_places(blocks), kTile, kTile});
  ByOwner<Block> wanted(ranks, b.shape[0]);
  for (const Block& block : blocks) {
    if (block.present != 0) wanted.add(block.row, block);
  }
  copy_tiles(errand, b, wanted.lists[ranks.rank()], tiles_in(tiles, b.shape));
  wanted.lists.erase(ranks.rank());

  std::vector<Parcel> parcels = route(ranks, wanted.as_parcels());
  for (Parcel& parcel : parcels)
    parcel.arrays = {take_tiles(errand, b, joined<Block>({&parcel, 1}, 0))};
  for (const auto& [owner, arrays] : route(ranks, parcels)) {
    const Int64 first = wanted.lists[owner].front().first;
    worker.copy(errand.bring(arrays[0], b.dtype()),
                slice(tiles, 0, first, first + arrays[0].shape()[0]));
  }
  Matrix fetched = assemble(errand, b.shape, std::move(blocks), tiles);
  fetched.norms = norms_of_b.norms;
  fetched.traits.largest = norms_of_b.traits.largest;
  fetched.traits.is_finite = norms_of_b.traits.is_finite;
  return fetched;
}

}  // namespace numkiln::tiled
