#include <cmath>
#include <thread>

#include "core/checksum.hpp"
#include "core/text.hpp"
#include "program/saved_program.hpp"
#include "support/arrays.hpp"
#include "support/files.hpp"
#include "support/targets.hpp"

namespace numkiln::testing {
namespace {

using ::testing::ElementsAre;

NUMKILN_ON(Programs, opencl_targets);

constexpr const char* kSource = R"(
typedef float real;
__kernel void scale(__global const float* x, float factor, __global float* y) {
  y[get_global_id(0)] = factor * x[get_global_id(0)];
}
__kernel void spoil(__global int* x, __global int* y) { y[get_global_id(0)] = x[get_global_id(0)]++; }
__kernel void values(uchar small, float3 vector, real other, __global float* y) {
  y[0] = small; y[1] = vector.z; y[2] = other;
}
__kernel __attribute__((reqd_work_group_size(2, 2, 1))) void reverse(__local int* spare, __global int* y) {
  const int own = get_local_id(1) * 2 + get_local_id(0);
  spare[own] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(1) * get_global_size(0) + get_global_id(0)] = spare[3 - own];
})";

Program example(Device device) { return Program::from_source(kSource, {.device = device}); }

Array counting(std::int64_t count, DType dtype = DType::kFloat32, Device device = Device::cpu()) {
  std::vector<Exact> values(count);
  for (std::int64_t at = 0; at < count; ++at) values[at] = static_cast<long double>(at);
  return make_array(dtype, {count}, values, device);
}

TEST_P(Programs, AndFormulasServeManyThreadsAtOnce) {
  const Program shared = example(device());
  std::vector<std::jthread> callers;
  for (const int factor : {1, 2, 3, 4, 5, 6}) {
    callers.emplace_back([&, factor] {
      for (int round = 0; round < 30; ++round) {
        const Array y = poisoned(DType::kFloat32, {3}, device());
        shared.run("scale", {counting(3), factor, output(y)});
        EXPECT_THAT(integers_of(evaluate("y + 1", {{"y", y}})),
                    ElementsAre(1, factor + 1, 2 * factor + 1));
      }
    });
  }
}

TEST_P(Programs, TakeArraysOnAnyDeviceAndInAnyLayout) {
  const Program program = example(device());
  EXPECT_THAT(program.kernels(), ElementsAre("reverse", "scale", "spoil", "values"));
  workloads::Random random(1);
  for (const Device home : devices()) {
    for (const bool scrambled : {false, true}) {
      const auto place = [&](const Array& array) {
        return scrambled ? scramble(array, home, random).view : asarray(array, home);
      };
      const Array y = place(poisoned(DType::kFloat32, {4}, Device::cpu()));
      program.run("scale", {place(counting(4)), 3, output(y)});
      EXPECT_THAT(integers_of(y), ElementsAre(0, 3, 6, 9)) << to_string(home);
    }
  }
}

TEST_P(Programs, NeverChangeAnInput) {
  const Array x = counting(3, DType::kInt32, device());
  const Array y = poisoned(DType::kInt32, {3}, device());
  example(device()).run("spoil", {x, output(y)});
  EXPECT_THAT(integers_of(x), ElementsAre(0, 1, 2));
  EXPECT_THAT(integers_of(y), ElementsAre(0, 1, 2));
}

TEST_P(Programs, TakeValuesLocalMemoryAndTheirOwnWorkGroup) {
  const Program program = example(device());
  const Array y = poisoned(DType::kFloat32, {3}, Device::cpu());
  program.run("values", {200, counting(3, DType::kInt64), 7, output(y)}, {.global_size = {1}});
  EXPECT_THAT(integers_of(y), ElementsAre(200, 2, 7));
  const Array grid = poisoned(DType::kInt32, {2, 4}, Device::cpu());
  program.run("reverse", {local_memory(16), output(grid)}, {.global_size = {4, 2}});
  EXPECT_THAT(integers_of(grid), ElementsAre(3, 2, 3, 2, 1, 0, 1, 0));
}

TEST_P(Programs, TheDefaultGlobalSizeCountsWhatThePointersPointTo) {
  const Program program = Program::from_source(R"(
      typedef float4 quad;
      __kernel void count(__global const float* x, __global quad* y) { y[get_global_id(0)] = get_global_size(0); })",
                                               {.device = device()});
  const Array y = poisoned(DType::kFloat32, {8}, Device::cpu());
  program.run("count", {counting(1, DType::kComplex64), output(y)});
  EXPECT_THAT(integers_of(y), ::testing::Each(2));
  EXPECT_THAT([&] { program.run("count", {counting(8), output(y)}); },
              fails_with<ArgumentError>("the global size must be given"));
  EXPECT_THAT([&] { program.run("count", {counting(2), output(counting(8, DType::kFloat64))}); },
              fails_with<DTypeError>("(float4* y) must hold float32"));
}

TEST_P(Programs, AWorkGroupThatDoesNotDivideIsAnErrorAndLaunchesNothing) {
  const Program program = example(device());
  const Array y = poisoned(DType::kFloat32, {1000}, device());
  const auto run = [&](const Shape& global, const Shape& local) {
    return [&, global, local] {
      program.run("scale", {counting(1000), 1, output(y)}, {global, local});
    };
  };
  EXPECT_THAT(run({1000}, {256}),
              fails_with<ArgumentError>("local size (256,) must divide the global size (1000,)"));
  EXPECT_THAT(run({1000}, {0}), fails_with<ArgumentError>("must be from 1 to"));
  EXPECT_THAT(run({1000}, {10, 10}), fails_with<ArgumentError>("as many extents"));
  EXPECT_THAT(run({512, 512}, {512, 512}), fails_with<ArgumentError>("takes work groups of up to"));
  EXPECT_THAT(run({-1}, {}), fails_with<ArgumentError>("is negative"));
  EXPECT_THAT(run({1, 1, 1, 1}, {}), fails_with<ArgumentError>("1 to 3 extents"));
  run({0}, {})();
  EXPECT_TRUE(std::ranges::all_of(values_of(y), is_nan));
  run({1000}, {})();
  EXPECT_TRUE(identical(y, counting(1000)));
}

void expect_wrong_arguments_to_be_named(const Program& program) {
  const Array x = counting(4);
  const Array n = counting(4, DType::kInt32);
  const Output y = output(counting(4));
  const auto run = [&](const char* name, const std::vector<KernelArgument>& arguments) {
    return [=] { program.run(name, arguments, {.global_size = {2, 2}}); };
  };
  EXPECT_THAT(run("scal", {}),
              fails_with<ArgumentError>("no kernel 'scal'; the program has reverse, scale,"));
  EXPECT_THAT(
      run("scale", {x, y}),
      fails_with<ArgumentError>(
          "scale(const float* x, float factor, float* y) takes 3 arguments, but is given 2"));
  EXPECT_THAT(run("scale", {n, 1, y}),
              fails_with<DTypeError>(
                  "argument 1 of scale (const float* x) must hold float32, but holds int32"));
  EXPECT_THAT(run("scale", {1, 1, y}),
              fails_with<ArgumentError>("must be an input array, but is a number"));
  EXPECT_THAT(run("scale", {x, x, y}),
              fails_with<ArgumentError>("(float factor) must be a number, but is an array"));
  EXPECT_THAT(run("scale", {output(x), 1, y}), fails_with<ArgumentError>("but is an output"));
  EXPECT_THAT(run("scale", {x, 1, output(Array::borrow(x.data<float>(), {4}))}),
              fails_with<ArgumentError>("read-only"));
  EXPECT_THAT(run("spoil", {n, n}), fails_with<ArgumentError>("its results would be lost"));
  EXPECT_THAT(run("values", {1, counting(3), std::complex(0.0, 1.0), y}),
              fails_with<ArgumentError>("(float other) must fit float32"));
  EXPECT_THAT(run("spoil", {output(n), output(n)}), fails_with<ArgumentError>("must lie apart"));
  EXPECT_THAT(run("values", {256, counting(3), 1, y}),
              fails_with<ArgumentError>("(uchar small) must fit uint8"));
  EXPECT_THAT(run("values", {1, 1, 1, y}),
              fails_with<ArgumentError>("must be 3 numbers, but is one"));
  EXPECT_THAT(run("reverse", {n, output(n)}), fails_with<ArgumentError>("must be local memory"));
  EXPECT_THAT(run("reverse", {local_memory(1 << 30), output(n)}),
              fails_with<ArgumentError>("asks for 1073741824 bytes"));
}

TEST_P(Programs, WrongArgumentsAreNamedAlsoAfterSavingAndLoading) {
  const TemporaryDirectory folder;
  const Program program = example(device());
  expect_wrong_arguments_to_be_named(program);
  program.save(folder / "saved");
  expect_wrong_arguments_to_be_named(Program::load(folder / "saved", {.device = device()}));
}

TEST_P(Programs, ADriversOwnBinaryRuns) {
  const Program program = Program::from_binary(example(device()).binary(), {.device = device()});
  const Array y = poisoned(DType::kFloat32, {4}, Device::cpu());
  program.run("scale", {counting(4), make_array(DType::kFloat32, {}, {2}), output(y)},
              {.global_size = {4}});
  EXPECT_THAT(integers_of(y), ElementsAre(0, 2, 4, 6));
  EXPECT_THROW(Program::from_binary("this is no binary", {.device = device()}), ArgumentError);
}

TEST_P(Programs, ADamagedOrForeignFileNeverReachesTheDriver) {
  const TemporaryDirectory folder;
  example(device()).save(folder / "saved");
  std::string bytes = contents_of(folder / "saved");
  const auto load = [&](const std::string& contents) {
    return [=, this] { Program::from_binary(contents, {.device = device()}); };
  };
  for (const std::size_t size :
       {std::size_t{0}, std::size_t{5}, std::size_t{17}, std::size_t{60}, bytes.size() - 1}) {
    EXPECT_THAT(load(bytes.substr(0, size)), fails_with<ArgumentError>("damaged or cut short"))
        << size;
  }
  bytes[bytes.size() / 2] ^= 1;
  EXPECT_THAT(load(bytes), fails_with<ArgumentError>("damaged"));
  EXPECT_THAT(load("numkiln program 2 0\n"), fails_with<ArgumentError>("by a later release"));
  EXPECT_THAT(load(program::encode({"Other", "Card", "1.0", {}, "bits"})),
              fails_with<ArgumentError>("was built for Card by 'Other'"));
  EXPECT_THAT([&] { Program::load(folder / "none", {.device = device()}); },
              fails_with<FileError>("No such file"));
}

TEST_P(Programs, AFailedBuildShowsTheLog) {
  EXPECT_THAT(
      [&] {
        Program::from_source("__kernel void f(__global int* y) { *y = mistyped; }",
                             {.device = device()});
      },
      fails_with<ArgumentError>("mistyped"));
  EXPECT_THAT([] { Program::from_source(kSource, {.device = Device::cpu()}); },
              fails_with<DeviceError>("must be one of OpenCL"));
}

TEST_P(Programs, AChangedIncludeIsSeen) {
  const TemporaryDirectory folder;
  const Array y = poisoned(DType::kInt32, {1}, Device::cpu());
  for (const int value : {1, 2}) {
    put_contents(folder / "value.h", concat("#define VALUE ", value, "\n"));
    put_contents(folder / "f.cl",
                 "#include \"value.h\"\n__kernel void f(__global int* y) { *y = VALUE; }");
    Program::from_source_file(folder / "f.cl", {.device = device()}).run("f", {output(y)});
    EXPECT_EQ(integers_of(y)[0], value);
  }
}

TEST(SavedPrograms, TheFirstFormatStaysAsItIs) {
  const std::string file =
      "numkiln program 1 16811491299285741088\n"
      "platform\tP\ndevice\tD\ndriver\t1.0\n"
      "parameter\tf\tc\tfloat*\t0\tx\nparameter\tf\tv\tpair\t8\tn\n\nbinary\n\n";
  const program::SavedProgram saved = program::decode(file).value_or(program::SavedProgram{});
  EXPECT_EQ(saved.platform, "P");
  EXPECT_EQ(saved.binary, "binary\n\n");
  EXPECT_EQ(saved.parameters.at("f").at(0).kind, opencl::Parameter::Kind::kConstArray);
  EXPECT_EQ(program::encode(saved), file);
}

TEST(SavedPrograms, IgnoreLinesOfOtherWords) {
  const std::string rest = "note\nnote this\nplatform\tP\nnote\tthat\n\nbinary";
  const program::SavedProgram saved =
      program::decode(concat("numkiln program 1 ", checksum(rest), "\n", rest))
          .value_or(program::SavedProgram{});
  EXPECT_EQ(saved.platform, "P");
  EXPECT_EQ(saved.binary, "binary");
}

TEST(Compare, EveryElementCountsAndANanFails) {
  constexpr long double kInfinity = std::numeric_limits<long double>::infinity();
  const auto of = [](const std::vector<Exact>& values, DType dtype = DType::kFloat64) {
    return make_array(dtype, {std::ssize(values)}, values);
  };
  const Comparison last =
      compare(of({1, 2, 3.5}), of({1, 2.25, 3}, DType::kFloat32), {.atol = 0.25});
  EXPECT_EQ(std::tuple(last.mismatches, last.first, last.largest_error), std::tuple(1, 2, 0.5));
  EXPECT_TRUE(compare(of({110, kInfinity}), of({100, kInfinity}), {.rtol = 0.1001}).passed());
  EXPECT_FALSE(compare(of({1}), of({kInfinity}), {.rtol = 1}).passed());
  const Comparison nan = compare(of({std::nanl(""), 5}), of({std::nanl(""), 1}), {.atol = 9});
  EXPECT_EQ(nan.mismatches, 1);
  EXPECT_TRUE(std::isnan(nan.largest_error));
  EXPECT_FALSE(compare(of({0x1p62L + 1}, DType::kInt64), of({0x1p62L}, DType::kInt64)).passed());
  EXPECT_FALSE(compare(of({{1, 1}}, DType::kComplex64), of({1}), {.atol = 0.5}).passed());
  EXPECT_THAT([&] { compare(of({1}), of({1, 1})); },
              fails_with<ArgumentError>("shapes must be equal"));
  EXPECT_THAT([&] { compare(of({1}), of({1}), {.atol = -1}); },
              fails_with<ArgumentError>("not negative"));
}

}  // namespace
}  // namespace numkiln::testing
