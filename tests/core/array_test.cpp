#include <array>

#include "core/shapes.hpp"
#include "core/strided_walk.hpp"
#include "core/views.hpp"
#include "support/arrays.hpp"

namespace numkiln::testing {
namespace {

using ::testing::ElementsAre;

TEST(Array, BorrowsWithoutCopyingAndKeepsItsOwnerAlive) {
  auto values = std::make_shared<std::array<int, 6>>(std::array{0, 1, 2, 3, 4, 5});
  const std::weak_ptr<void> watcher = values;
  Array array = Array::borrow(values->data() + 2, {3, 2}, {.strides = {-1, 3}, .owner = values});
  values.reset();
  EXPECT_THAT(integers_of(array), ElementsAre(2, 5, 1, 4, 0, 3));
  EXPECT_FALSE(array.is_contiguous());
  EXPECT_FALSE(watcher.expired());
  array = {};
  EXPECT_TRUE(watcher.expired());
}

TEST(Array, GuardsItsTypeAndConstness) {
  const std::array<float, 2> values{};
  const Array array = Array::borrow(values.data(), {2});
  EXPECT_THAT([&] { return array.data<double>(); }, fails_with<DTypeError>("holds float32"));
  EXPECT_THAT([&] { return array.mutable_data<float>(); }, fails_with<ArgumentError>("read-only"));
}

TEST(Array, RefusesImpossibleShapes) {
  constexpr std::int64_t kHuge = std::int64_t{1} << 40;
  float value = 0;
  EXPECT_THROW(Array::empty(DType::kFloat32, {-1}), ArgumentError);
  EXPECT_THROW(Array::empty(DType::kFloat32, {kHuge, kHuge, 0}), ArgumentError);
  EXPECT_THROW(Array::borrow(static_cast<float*>(nullptr), {1}), ArgumentError);
  EXPECT_THROW(Array::borrow(&value, {1, 1}, {.strides = {1}}), ArgumentError);
  EXPECT_THROW(Array::borrow(&value, {kHuge}, {.strides = {kHuge}}), ArgumentError);
  EXPECT_THAT([] { Shape(std::vector<std::int64_t>(17, 1)); },
              fails_with<ArgumentError>("at most 16 axes"));
}

TEST(Array, LargeMemoryIsReusedOnlyOnceItIsFree) {
  const Shape shape{11 << 20};
  Array first = Array::empty(DType::kUInt8, shape);
  const void* const address = first.data();
  const Array second = Array::empty(DType::kUInt8, shape);
  EXPECT_NE(second.data(), address);
  first = {};
  const Array larger = Array::empty(DType::kUInt16, shape);
  EXPECT_NE(larger.data(), address);
  EXPECT_EQ(Array::empty(DType::kUInt8, shape).data(), address);
}

TEST(Device, ReadsWhatItPrints) {
  EXPECT_EQ(Device::parse("cuda"), Device::cuda(0));
  for (const char* text : {"cpu", "cuda:0", "cuda:12"})
    EXPECT_EQ(to_string(Device::parse(text)), text);
  for (const char* text : {"", "gpu", "auto", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_THROW(Device::parse(text), ArgumentError) << text;
  }
  EXPECT_TRUE(detail::chosen(DeviceChoice("auto")).is_automatic);
  EXPECT_THAT([] { DeviceChoice("gpu"); }, fails_with<ArgumentError>("must be 'auto', or one"));
  EXPECT_EQ(devices().front(), Device::cpu());
}

TEST(Shapes, BroadcastAsInNumPy) {
  EXPECT_EQ(broadcast({3, 1}, {4}), (Shape{3, 4}));
  EXPECT_EQ(broadcast({}, {0, 2}), (Shape{0, 2}));
  EXPECT_EQ(broadcast({1}, {0}), Shape{0});
  EXPECT_EQ(broadcast({2}, {0}), std::nullopt);
  EXPECT_EQ(broadcast({2, 3}, {3, 3}), std::nullopt);
}

TEST(Shapes, AxesMergeOnlyWhereAllArraysAgree) {
  Shape shape{2, 1, 3, 4};
  std::array<Strides, 2> strides{{{12, 99, 4, 1}, {0, 7, 8, 2}}};
  merge_axes(shape, strides);
  EXPECT_EQ(shape, (Shape{2, 12}));
  EXPECT_THAT(strides, ElementsAre(Strides{12, 1}, Strides{0, 2}));
}

TEST(Shapes, AWalkMayStartAndEndInTheMiddleOfARun) {
  std::vector<std::int64_t> offsets;
  const StridedWalk<1> walk({2, 2, 3}, {Strides{100, 10, 1}});
  walk.for_each_run(2, 10, [&](const auto& first, std::int64_t length) {
    for (std::int64_t at = 0; at < length; ++at) offsets.push_back(first[0] + at * walk.step(0));
  });
  EXPECT_THAT(offsets, ElementsAre(2, 10, 11, 12, 100, 101, 102, 110));
}

TEST(Views, KnowWhenMemoryIsShared) {
  const Array array = Array::empty(DType::kFloat64, {4, 4});
  EXPECT_FALSE(may_share_memory(slice(array, 0, 0, 2), slice(array, 0, 2, 4)));
  EXPECT_TRUE(may_share_memory(slice(array, 0, 0, 3), slice(array, 0, 2, 4)));
  EXPECT_FALSE(may_overlap_itself(swap_axes(slice(array, 1, 0, 2), 0, 1)));
  EXPECT_TRUE(may_overlap_itself(Array::borrow(array.data<double>(), {3, 3}, {.strides = {2, 1}})));
}

}  // namespace
}  // namespace numkiln::testing
