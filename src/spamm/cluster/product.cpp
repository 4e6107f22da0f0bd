#include "spamm/cluster/product.hpp"

#include <algorithm>
#include <atomic>

#include "runtime/cluster/parcels.hpp"
#include "spamm/cluster/exchange.hpp"
#include "spamm/portions.hpp"

namespace numkiln::tiled {
namespace {

using runtime::Parcel;

/// A rank with more than the mean by less than this share of it would gain less than moving costs.
constexpr Int64 kMeansForOneSpare = 8;

std::atomic<Int64> products_for_one_move = kProductsForOneMove;

/// Some of a rank's outputs, which another computes.
struct Loan {
  int helper;
  Int64 begin;
  Int64 end;
};

/// Lays the ranks' excesses over the mean end to end, and their shortfalls likewise. Where the
/// excess of this rank meets the shortfall of another, that one helps it. The loans end with the
/// last output. There are none if their tiles would take longer to move than to multiply.
std::vector<Loan> plan_loans(const Ranks& ranks, const Portions& portions) {
  const Int64 own = portions.products_before(portions.count());
  const std::vector<std::int64_t> starts = ranks.starts_of(own);
  const Int64 mean = starts.back() / ranks.size();
  const auto excess_of = [&](int rank) { return starts[rank + 1] - starts[rank] - mean; };
  // In this rank's products.
  Int64 reached = mean;
  for (int rank = 0; rank < ranks.rank(); ++rank) reached -= std::max<Int64>(excess_of(rank), 0);
  const auto output_at = [&](Int64 products) {
    return first_where(0, portions.count(), [&](Int64 output) {
      return portions.products_before(output) >= std::max(products, mean);
    });
  };
  std::vector<Loan> loans;
  for (int rank = 0; rank < ranks.size() && own > mean; ++rank) {
    const Int64 begin = output_at(reached);
    reached += std::max<Int64>(-excess_of(rank), 0);
    if (const Int64 end = output_at(reached); begin < end) loans.push_back({rank, begin, end});
  }
  if (loans.empty()) return loans;
  loans.back().end = portions.count();
  Int64 moved = 0;
  for (const Loan& loan : loans) moved += portions.tiles_moved_for(loan.begin, loan.end);
  if (moved * products_for_one_move > own - portions.products_before(loans.front().begin))
    loans.clear();
  return loans;
}

void execute_evenly(const runtime::Errand& errand, const Ranks& ranks, Plan& plan, const Matrix& a,
                    const Matrix& b, const Tiles& c, Progress progress) {
  const Portions portions(errand, a, b, plan);
  const Int64 mean = plan.report.kept / ranks.size();
  if (ranks.largest(portions.products_before(portions.count())) <= mean + mean / kMeansForOneSpare)
    return execute(errand, plan, a, b, c, progress);

  const std::vector<Loan> loans = plan_loans(ranks, portions);
  std::vector<Parcel> parcels;
  parcels.reserve(loans.size());
  for (const auto& [helper, begin, end] : loans)
    parcels.push_back({helper, portions.take(errand, begin, end)});
  parcels = route(ranks, parcels);
  for (Parcel& parcel : parcels) parcel.arrays = {portions.compute(errand, parcel.arrays)};
  if (!loans.empty()) plan.outputs = plan.outputs.first(loans.front().begin);
  execute(errand, plan, a, b, c, progress);
  for (auto loan = loans.begin(); const Parcel& parcel : route(ranks, parcels)) {
    portions.put(errand, loan->begin, loan->end, parcel.arrays[0], c);
    ++loan;
  }
}

}  // namespace

void set_products_for_one_move(Int64 products) { products_for_one_move = products; }

SharedProduct::SharedProduct(const runtime::Errand& errand, const Ranks& ranks, const Matrix& a,
                             const Matrix& b, const Rule& rule, Region::Part part)
    : errand_(errand), ranks_(ranks), a_(a), own_b_(b), b_(fetch_norms(errand, a, b, ranks)) {
  a_.traits = shared_traits(a.traits, ranks);
  plan_ = survey_packed(errand, a_, b_, rule, part, ranks);
}

Matrix SharedProduct::compute(Progress progress) {
  Matrix c = allocate_product(errand_, a_, b_, plan_);
  b_ = fetch_tiles(errand_, b_, own_b_, plan_, ranks_);
  execute_evenly(errand_, ranks_, plan_, a_, b_, tiles_in(c.values, c.shape), progress);
  return c;
}

}  // namespace numkiln::tiled
