// What all functions of the C interface share: arrays, dictionaries, destinations and errors.

#include <cstdio>
#include <cstdlib>
#include <thread>

#include "c/owners.hpp"
#include "support/files.hpp"

namespace numkiln::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

const Extents kTwoByThree{2, 3};

TEST(CDevices, StartWithTheCpu) {
  EXPECT_THAT(numkiln_version(), ::testing::MatchesRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
  EXPECT_STREQ(answer<const char*>(numkiln_device, 0), "cpu");
  EXPECT_STRNE(answer<const char*>(numkiln_device_name, 0), "");
  const char* text = "rubbish";
  EXPECT_THAT(numkiln_device(answer<int>(numkiln_device_count), &text),
              is_refused("index must be"));
  EXPECT_EQ(text, nullptr);
  EXPECT_THAT(numkiln_device_name(-1, &text), is_refused("but is -1"));
  EXPECT_THAT(numkiln_device_count(nullptr), is_refused("must not be NULL"));
}

// Compiled programs, and Fortran's own constants, hold these numbers.
TEST(CConstants, NeverChange) {
  EXPECT_THAT((std::vector{NUMKILN_OK, NUMKILN_ERROR_ARGUMENT, NUMKILN_ERROR_DTYPE,
                           NUMKILN_ERROR_DEVICE, NUMKILN_ERROR_OUT_OF_MEMORY, NUMKILN_ERROR_FILE,
                           NUMKILN_ERROR_CANCELLED, NUMKILN_ERROR_LINALG, NUMKILN_ERROR_OTHER}),
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8));
  const std::vector<std::pair<int, std::string>> types{
      {NUMKILN_BOOL, "bool"},           {NUMKILN_INT8, "int8"},
      {NUMKILN_INT16, "int16"},         {NUMKILN_INT32, "int32"},
      {NUMKILN_INT64, "int64"},         {NUMKILN_UINT8, "uint8"},
      {NUMKILN_UINT16, "uint16"},       {NUMKILN_UINT32, "uint32"},
      {NUMKILN_UINT64, "uint64"},       {NUMKILN_FLOAT16, "float16"},
      {NUMKILN_FLOAT32, "float32"},     {NUMKILN_FLOAT64, "float64"},
      {NUMKILN_COMPLEX64, "complex64"}, {NUMKILN_COMPLEX128, "complex128"}};
  int expected = 0;
  for (const auto& [code, name] : types) {
    EXPECT_EQ(code, ++expected);
    EXPECT_EQ(answer<const char*>(numkiln_dtype_name, code), name);
  }
  EXPECT_EQ(answer<int64_t>(numkiln_dtype_size, NUMKILN_COMPLEX64), 8);
}

TEST(CArrays, BorrowColumnMajorMemory) {
  double columns[]{1, 4, 2, 5, 3, 6};
  const CArray view = result(numkiln_array_borrow, &columns[0], NUMKILN_FLOAT64, 2,
                             kTwoByThree.data(), Extents{1, 2}.data(), nullptr);
  EXPECT_EQ(answer<void*>(numkiln_array_data, view), &columns[0]);
  EXPECT_EQ(answer<int>(numkiln_array_form, view), NUMKILN_DENSE);
  EXPECT_STREQ(answer<const char*>(numkiln_array_device, view), "cpu");
  Extents strides(3, -1);
  ok(numkiln_array_strides(view, 3, strides.data()));
  EXPECT_THAT(strides, ElementsAre(1, 2, -1));
  EXPECT_THAT(numkiln_array_shape(view, 1, strides.data()), is_refused("capacity must be"));

  const CArray rows = array_of({2, 3});
  ok(numkiln_copy(view, rows, nullptr));
  EXPECT_TRUE(holds(rows, {2, 3}, {1, 2, 3, 4, 5, 6}));
}

TEST(CArrays, CopyKeepsEveryBitOfEveryType) {
  for (int dtype = NUMKILN_INT8; dtype <= NUMKILN_COMPLEX128; ++dtype) {
    const Extents shape{65536 * 2 / answer<int64_t>(numkiln_dtype_size, dtype)};
    std::vector<uint16_t> from(65536);
    std::iota(from.begin(), from.end(), uint16_t{0});
    std::vector<uint16_t> to(from.size());
    ok(numkiln_copy(
        result(numkiln_array_borrow_const, from.data(), dtype, 1, shape.data(), nullptr, "cpu"),
        result(numkiln_array_borrow, to.data(), dtype, 1, shape.data(), nullptr, "cpu"), nullptr));
    EXPECT_TRUE(to == from) << answer<const char*>(numkiln_dtype_name, dtype);
  }
}

TEST(CArrays, RefuseBadDescriptions) {
  double data[6]{};
  const int64_t* const shape = kTwoByThree.data();
  CArray array;
  const auto borrow = [&](void* at, int dtype, int rank, const int64_t* extents,
                          const char* device) {
    const numkiln_status status =
        numkiln_array_borrow(at, dtype, rank, extents, nullptr, device, array.fresh());
    EXPECT_EQ(array, nullptr);
    return status;
  };
  EXPECT_THAT(borrow(nullptr, NUMKILN_FLOAT64, 2, shape, "cpu"), is_refused("data is null"));
  EXPECT_THAT(borrow(data, 0, 2, shape, "cpu"), fails(NUMKILN_ERROR_DTYPE, "but is 0"));
  EXPECT_THAT(borrow(data, 15, 2, shape, "cpu"), fails(NUMKILN_ERROR_DTYPE, "but is 15"));
  EXPECT_THAT(borrow(data, NUMKILN_FLOAT64, -1, shape, "cpu"), is_refused("rank must be"));
  EXPECT_THAT(borrow(data, NUMKILN_FLOAT64, 17, shape, "cpu"), is_refused("rank must be"));
  EXPECT_THAT(borrow(data, NUMKILN_FLOAT64, 2, nullptr, "cpu"),
              is_refused("shape must not be NULL"));
  EXPECT_THAT(borrow(data, NUMKILN_FLOAT64, 1, Extents{-2}.data(), "cpu"), is_refused("(-2,)"));
  EXPECT_THAT(borrow(data, NUMKILN_FLOAT64, 2, shape, "gpu"), is_refused("but is 'gpu'"));

  const CArray fixed =
      result(numkiln_array_borrow_const, &data[0], NUMKILN_FLOAT64, 2, shape, nullptr, nullptr);
  EXPECT_THAT(numkiln_copy(array_of({2, 3}), fixed, nullptr), is_refused("to must be writable"));
  const CArray by_columns = result(numkiln_array_borrow, &data[0], NUMKILN_FLOAT64, 2, shape,
                                   Extents{1, 2}.data(), nullptr);
  EXPECT_THAT(numkiln_copy(fixed, by_columns, nullptr), is_refused("from and to must lie apart"));
  EXPECT_THAT(numkiln_copy(fixed, array_of({3}), nullptr), is_refused("must have one shape"));
  EXPECT_THAT(numkiln_copy(fixed, array_of<float>({2, 3}), nullptr),
              fails(NUMKILN_ERROR_DTYPE, "must have one type"));
}

class COnDevice : public ::testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(, COnDevice, ::testing::Values("cpu", "cuda:0", "opencl:0"));

TEST_P(COnDevice, ArraysMoveThereAndBack) {
  if (!is_present(GetParam())) GTEST_SKIP() << "there is no " << GetParam();
  const Dict options = dict_of({});
  ok(numkiln_dict_set_pointer(options, "stream", nullptr));
  const CArray there = result(numkiln_asarray, array_of<float>({2}, {0, 0}), GetParam(), options);
  EXPECT_STREQ(answer<const char*>(numkiln_array_device, there), GetParam());
  ok(numkiln_copy(array_of<float>({2}, {3, 4}), there, options));
  const CArray length = result(numkiln_norm, there, options);
  EXPECT_TRUE(holds<float>(result(numkiln_asarray, length, "cpu", nullptr), {}, {5}, 1e-6));
  const CArray back = array_of<float>({2});
  ok(numkiln_copy(there, back, options));
  EXPECT_TRUE(holds<float>(back, {2}, {3, 4}));
}

TEST(CDicts, KeepTheLastValueOfAName) {
  const Dict dict = dict_of({{"k", "text"}, {"k", 3}, {"x", 0.5}});
  EXPECT_EQ(answer<int64_t>(numkiln_dict_get_int, dict, "k"), 3);
  EXPECT_EQ(answer<double>(numkiln_dict_get_real, dict, "k"), 3);
  int64_t value = 1;
  EXPECT_THAT(numkiln_dict_get_int(dict, "x", &value),
              is_refused("x must be an int, but is a real"));
  ok(numkiln_dict_remove(dict, "k"));
  EXPECT_THAT(numkiln_dict_get_int(dict, "k", &value), is_refused("no value named 'k'"));
  EXPECT_EQ(value, 0);
  EXPECT_THAT(numkiln_dict_set_ints(dict, "k", -1, &value), is_refused("must not be negative"));
  const char* const none = nullptr;
  EXPECT_THAT(numkiln_dict_set_texts(dict, "k", 1, &none), is_refused("must not be NULL"));
}

TEST(COptions, AreCheckedByNameAndKind) {
  const auto fft = [](const Dict& options) {
    return numkiln_fft(array_of({2}, {1, 2}), options, CArray().fresh());
  };
  EXPECT_THAT(fft(dict_of({{"length", 4}})),
              is_refused("fft: there is no option 'length'; it takes n, axis, norm, shift_output, "
                         "out, device, stream, progress"));
  EXPECT_THAT(fft(dict_of({{"n", 4.5}})), is_refused("n must be an int, but is a real"));
  EXPECT_THAT(fft(dict_of({{"norm", "unit"}})), is_refused("'forward', but is 'unit'"));
  const Dict wide = dict_of({});
  ok(numkiln_dict_set_int(wide, "axis", int64_t{1} << 32));
  EXPECT_THAT(fft(wide), is_refused("axis must fit 32 bits"));
}

TEST(CDestinations, ReceiveEveryResultOrAreRefused) {
  const CArray a = array_of({2, 1, 1}, {2, 0});
  const CArray b = array_of({1}, {6});
  const CArray x = array_of({2, 1});
  const CArray info = array_of<int>({2});
  const auto solve = [&](const Dict& options) {
    return numkiln_solve_ex(a, b, options, nullptr, nullptr);
  };
  const Dict both = dict_of({{"out_x", x}, {"out_info", info}});
  ok(solve(both));
  ok(solve(both));
  EXPECT_TRUE(holds(x, {2, 1}, {3, NAN}));
  EXPECT_TRUE(holds<int>(info, {2}, {0, 1}));

  EXPECT_THAT(solve(dict_of({{"out_x", x}})), is_refused("the address of info must not be NULL"));
  EXPECT_THAT(numkiln_solve_ex(a, b, dict_of({{"out_x", x}}), nullptr, CArray().fresh()),
              is_refused("give all or none of out_x, out_info"));
  EXPECT_THAT(solve(dict_of({{"out_x", x}, {"out_info", x}})), is_refused("must lie apart"));
  EXPECT_THAT(
      solve(dict_of({{"out_x", x}, {"out_info", array_of<int>({3})}})),
      is_refused("out_info must be int32 of shape (2,) on cpu, but is int32 of shape (3,)"));
  EXPECT_THAT(solve(dict_of({{"out_x", x}, {"out_info", array_of({2})}})),
              fails(NUMKILN_ERROR_DTYPE, "out_info must be int32"));
  CArray twice;
  numkiln_array** const address = twice.fresh();
  EXPECT_THAT(numkiln_solve_ex(a, b, nullptr, address, address), is_refused("address of its own"));
}

TEST(CDestinations, MustLieApartFromInputsAndThemselves) {
  const CArray points = array_of({3, 1}, {0, 1, 5});
  const CArray indices = array_of<int64_t>({3, 1});
  const auto search = [&](numkiln_array* distances) {
    return numkiln_knn(points, nullptr,
                       dict_of({{"out_distances", distances}, {"out_indices", indices}}), nullptr,
                       nullptr);
  };
  EXPECT_THAT(search(points), is_refused("knn: out_distances must lie apart from points"));
  EXPECT_TRUE(holds(points, {3, 1}, {0, 1, 5}));
  double one = 0;
  const Extents shape{3, 1};
  const CArray repeated = result(numkiln_array_borrow, &one, NUMKILN_FLOAT64, 2, shape.data(),
                                 Extents{0, 0}.data(), nullptr);
  EXPECT_THAT(search(repeated), is_refused("knn: out_distances must not overlap itself"));
  EXPECT_THAT(numkiln_copy(points, repeated, nullptr), is_refused("copy: to must not overlap"));
  EXPECT_THAT(search(result(numkiln_array_borrow_const, &one, NUMKILN_FLOAT64, 0, nullptr, nullptr,
                            nullptr)),
              is_refused("knn: out_distances must be writable"));

  const CArray sizes = array_of<int64_t>({3}, {1, 1, 1});
  EXPECT_THAT(numkiln_spatial_order(points, dict_of({{"sizes", sizes}, {"out", sizes}}), nullptr),
              is_refused("out must lie apart from the inputs, but may share memory with sizes"));

  const CArray x = array_of<Complex>({2}, {1, 2});
  ok(numkiln_fft(x, dict_of({{"out", x}}), nullptr));
  EXPECT_TRUE(holds<Complex>(x, {2}, {3, -1}));
}

TEST(CHandles, ServeSeveralThreadsAtOnce) {
  const CArray a = array_of({1, 1}, {2});
  const Dict options = dict_of({{"assume", "positive"}});
  std::vector<std::jthread> threads;
  for (const double b : {2, 4, 6, 8}) {
    threads.emplace_back([&, b] {
      for (int repeat = 0; repeat < 200; ++repeat) {
        EXPECT_TRUE(holds(result(numkiln_solve, a, array_of({1}, {b}), options), {1}, {b / 2}));
      }
    });
  }
}

TEST(CErrors, NameTheSingularSystemUntilTheThreadsNextFailure) {
  const CArray a = array_of({2, 2, 2}, {1, 0, 0, 1, /**/ 1, 2, 2, 4});
  CArray lu;
  CArray pivots;
  EXPECT_THAT(numkiln_lu_factor(a, nullptr, lu.fresh(), pivots.fresh()),
              fails(NUMKILN_ERROR_LINALG, "system 1 is singular"));
  EXPECT_EQ(lu, nullptr);
  EXPECT_EQ(pivots, nullptr);
  std::thread([] {
    EXPECT_STREQ(numkiln_error_message(), "");
    EXPECT_THAT(numkiln_dict_new(nullptr), is_refused("dict_new"));
  }).join();
  EXPECT_EQ(answer<int>(numkiln_array_rank, a), 3);
  EXPECT_THAT(numkiln_error_message(), HasSubstr("singular"));
  EXPECT_EQ(numkiln_error_system(), 1);
  EXPECT_EQ(numkiln_error_info(), 2);

  EXPECT_THAT(numkiln_dict_new(nullptr), is_refused("dict_new"));
  EXPECT_EQ(numkiln_error_system(), -1);
  EXPECT_EQ(numkiln_error_info(), 0);
}

[[noreturn]] void fail_before_and_during_exit() {
  numkiln_dict_set_int(nullptr, nullptr, 0);
  std::atexit([] {
    std::fprintf(stderr, "%s;", numkiln_error_message());
    numkiln_dict_new(nullptr);
    std::fprintf(stderr, "%s;", numkiln_error_message());
  });
  std::exit(0);  // NOLINT(concurrency-mt-unsafe): the test is about exit
}

TEST(CErrorsDeathTest, ServeAtExitToo) {
#ifndef NUMKILN_IS_EMULATED  // this style starts the program anew, without its emulator
  GTEST_FLAG_SET(death_test_style, "threadsafe");
#endif
  EXPECT_EXIT(
      fail_before_and_during_exit(), ::testing::ExitedWithCode(0),
      "^dict_set_int: name must not be NULL;dict_new: the address of dict must not be NULL;$");
}

TEST(CErrors, HaveAStatusForEachCause) {
  const CArray v = array_of({2}, {3, 4});
  CArray array;
  EXPECT_THAT(numkiln_norm(v, dict_of({{"device", "cuda:99"}}), array.fresh()),
              fails(NUMKILN_ERROR_DEVICE, "cuda:99 is not available"));
  EXPECT_THAT(numkiln_array_empty(NUMKILN_INT8, 1, Extents{int64_t{1} << 60}.data(), array.fresh()),
              fails(NUMKILN_ERROR_OUT_OF_MEMORY, "memory"));
  EXPECT_THAT(numkiln_read((TemporaryDirectory() / "absent.npy").c_str(), nullptr, array.fresh()),
              fails(NUMKILN_ERROR_FILE, "absent.npy"));

  const Dict options = dict_of({});
  ok(numkiln_dict_set_progress(options, [](double, void*) { return 1; }, nullptr));
  EXPECT_THAT(numkiln_norm(v, options, array.fresh()), fails(NUMKILN_ERROR_CANCELLED, "cancel"));
  ok(numkiln_dict_set_progress(
      options, [](double, void*) -> int { throw std::logic_error("from the callback"); }, nullptr));
  EXPECT_THAT(numkiln_norm(v, options, array.fresh()),
              fails(NUMKILN_ERROR_OTHER, "from the callback"));
}

TEST(CProgress, ReachesOneWithTheCallersContext) {
  double last = 0;
  const auto note = [](double done, void* context) {
    *static_cast<double*>(context) = done;
    return 0;
  };
  const Dict options = dict_of({});
  ok(numkiln_dict_set_progress(options, note, &last));
  EXPECT_TRUE(holds(result(numkiln_norm, array_of({2}, {3, 4}), options), {}, {5}));
  EXPECT_EQ(last, 1);
}

}  // namespace
}  // namespace numkiln::testing
