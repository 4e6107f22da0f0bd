#include "runtime/cluster/ranks.hpp"

#include "core/text.hpp"
#include "runtime/cluster/parcels.hpp"
#include "support/arrays.hpp"
#include "support/sharing.hpp"

namespace numkiln::testing {
namespace {

using runtime::Parcel;
using runtime::Ranks;

void on_each_count(int least, const std::function<void(const Ranks&)>& work) {
  for (int count = least; count <= 9; ++count)
    on_ranks(count, [&](const mpi::Communicator& world) { work(Ranks::of(world)); });
}

TEST(Ranks, AReductionTakesEachOnceAndInOrder) {
  on_each_count(1, [](const Ranks& ranks) {
    using Run = std::array<int, 2>;
    const Run all =
        ranks.reduce(Run{ranks.rank(), ranks.rank() + 1}, [](const Run& left, const Run& right) {
          EXPECT_EQ(left[1], right[0]);
          return Run{left[0], right[1]};
        });
    EXPECT_EQ(all, (Run{0, ranks.size()}));
    EXPECT_EQ(ranks.starts_of(ranks.rank()).back(), ranks.size() * (ranks.size() - 1) / 2);
    EXPECT_EQ(ranks.on_machine(), ranks.size());
  });
}

TEST(Ranks, ABroadcastReachesAllFromAnyRoot) {
  on_each_count(1, [](const Ranks& ranks) {
    for (int root = 0; root < ranks.size(); ++root) {
      const std::vector sent{make_array(DType::kFloat32, {2, 1}, {Exact(root), 7}),
                             Array::empty(DType::kInt8, {0, 3})};
      const std::vector<Array> got =
          broadcast(ranks, root, root == ranks.rank() ? sent : std::vector<Array>{});
      ASSERT_EQ(got.size(), 2);
      EXPECT_TRUE(identical(got[0], sent[0]) && identical(got[1], sent[1]));
    }
  });
}

TEST(Ranks, ParcelsComeFromSendersThatWereNotExpected) {
  const auto sends = [](int from, int to) { return (from * 7 + to * 3) % 4 != 1; };
  const auto contents = [](int from, int to) {
    return std::vector{Array::empty(DType::kFloat64, {0}),
                       runtime::as_array(std::vector<int>(to + 1, from))};
  };
  on_each_count(1, [&](const Ranks& ranks) {
    std::vector<Parcel> parcels;
    std::vector<int> senders;
    for (int peer = 0; peer < ranks.size(); ++peer) {
      if (sends(ranks.rank(), peer))
        parcels.insert(parcels.begin(), {peer, contents(ranks.rank(), peer)});
      if (sends(peer, ranks.rank())) senders.push_back(peer);
    }
    parcels = route(ranks, parcels);
    ASSERT_EQ(parcels.size(), senders.size());
    for (std::size_t at = 0; at < senders.size(); ++at) {
      EXPECT_EQ(parcels[at].peer, senders[at]);
      EXPECT_TRUE(identical(parcels[at].arrays.at(1), contents(senders[at], ranks.rank())[1]));
    }
  });
}

TEST(Ranks, AFailureBeforeAnyStepReachesAllAndLeavesThemUsable) {
  constexpr int kSteps = 5;
  on_each_count(2, [](const Ranks& ranks) {
    for (int failing_step = 0; failing_step < kSteps; ++failing_step) {
      const int culprit = failing_step % ranks.size();
      const auto work = [&] {
        int step = 0;
        const auto may_fail = [&] {
          if (step++ == failing_step && ranks.rank() == culprit) throw FileError("no file");
        };
        may_fail();
        EXPECT_EQ(ranks.sum(1), ranks.size());
        ranks.together([&] {
          may_fail();
          route(ranks, {{0, {Array::empty(DType::kInt8, {9})}}});
          may_fail();
        });
        may_fail();
        broadcast(ranks, 1, {Array::empty(DType::kInt8, {9})});
        may_fail();
      };
      EXPECT_THAT([&] { ranks.together(work); },
                  ::testing::ThrowsMessage<FileError>(concat("no file (on rank ", culprit, ")")));
    }
    EXPECT_EQ(ranks.sum(2), 2 * ranks.size());
  });
}

TEST(Ranks, AnErrorKeepsItsTypeAndDetails) {
  on_ranks(3, [](const mpi::Communicator& world) {
    const auto fail = [&](int first, const auto& error) {
      return [=] {
        Ranks::of(world).together([&] {
          if (world.rank() >= first) throw error;
        });
      };
    };
    EXPECT_THAT(fail(0, DTypeError("wrong")), ::testing::ThrowsMessage<DTypeError>("wrong"));
    EXPECT_THAT(fail(1, std::bad_alloc()), fails_with<OutOfMemoryError>("(on rank 1)"));
    EXPECT_THAT(fail(2, std::out_of_range("far")), fails_with<Error>("far (on rank 2)"));
    EXPECT_THAT(fail(2, 5), fails_with<Error>("unknown type"));
    EXPECT_THAT(fail(2, LinAlgError("singular", 12, 3)),
                ::testing::Throws<LinAlgError>(
                    ::testing::AllOf(::testing::Property(&LinAlgError::system, 12),
                                     ::testing::Property(&LinAlgError::info, 3))));
  });
}

TEST(Ranks, ThoseThatDisagreeAreTold) {
  on_ranks(3, [](const mpi::Communicator& world) {
    const Ranks& ranks = Ranks::of(world);
    const bool is_odd = world.rank() == 2;
    EXPECT_THAT(
        [&] {
          ranks.together([&] { ranks.require_same("f", {{"a", "1"}, {"k", is_odd ? "4" : "3"}}); });
        },
        fails_with<ArgumentError>(
            "f: k must be the same on every rank, but is 3 (on rank 0) and 4 (on rank 2)"));
    EXPECT_THAT([&] { ranks.together([&] { ranks.require_same(is_odd ? "g" : "f", {}); }); },
                fails_with<ArgumentError>("the call must be the same"));
    EXPECT_THAT([&] { ranks.together([&] { return is_odd ? ranks.sum(1) : 0; }); },
                fails_with<ArgumentError>("the same calls, in the same order"));
  });
}

TEST(Ranks, AnEmptyShareHasNoSayInTheType) {
  on_ranks(3, [](const mpi::Communicator& world) {
    constexpr std::array kTypes{DType::kFloat64, DType::kInt8, DType::kFloat32};
    const DType own = kTypes.at(world.rank());
    EXPECT_EQ(Ranks::of(world).common_type(own, world.rank() == 0), DType::kFloat32);
    EXPECT_EQ(Ranks::of(world).common_type(own, true), DType::kFloat64);
  });
}

}  // namespace
}  // namespace numkiln::testing
