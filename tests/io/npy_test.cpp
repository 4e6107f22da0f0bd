#include <sys/resource.h>

#include <csignal>

#include "core/host_memory.hpp"
#include "core/text.hpp"
#include "support/arrays.hpp"
#include "support/files.hpp"

namespace numkiln::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;

class Npy : public ::testing::Test {
 protected:
  [[nodiscard]] const TemporaryDirectory& folder() const { return folder_; }
  [[nodiscard]] fs::path path() const { return folder_ / "array.npy"; }

  [[nodiscard]] Array read_bytes(const std::string& bytes) const {
    put_contents(path(), bytes);
    return read(path());
  }

  static std::string file_with(const std::string& header, const std::string& data = "") {
    return concat("\x93NUMPY\1", '\0', static_cast<char>(header.size()), '\0', header, data);
  }

  static std::string header_with(const std::string& type, const std::string& shape) {
    return concat("{'descr': ", type, ", 'fortran_order': False, 'shape': ", shape, "}");
  }

 private:
  TemporaryDirectory folder_;
};

TEST_F(Npy, WhatIsWrittenIsReadBackInAnyLayout) {
  workloads::Random random(1);
  for (const DType dtype : {DType::kUInt8, DType::kInt16, DType::kFloat32, DType::kComplex128}) {
    for (const Array& array : {make_array(dtype, {}, {7}), make_array(dtype, {0, 3}, {}),
                               make_array(dtype, {2, 1, 3}, {1, 2, 3, 4, 5, 6})}) {
      write(path(), array.size() > 0 ? scramble(array, Device::cpu(), random).view : array);
      EXPECT_TRUE(identical(read(path()), array));
    }
  }
  EXPECT_EQ(folder().file_count(), 1);
}

TEST_F(Npy, FortranOrderBigEndianAndLooseSyntaxAreRead) {
  const std::string header = "{\"shape\":(2L,3L) ,\"fortran_order\":True,\"descr\":\">i2\"}\r\n";
  const Array array = read_bytes(file_with(header, std::string("\0\1\0\2\0\3\0\4\0\5\1\0", 12)));
  EXPECT_THAT(integers_of(array), ElementsAre(1, 3, 5, 2, 4, 256));
}

TEST_F(Npy, AFileThatIsCutOffAnywhereIsRefused) {
  write(path(), make_array(DType::kFloat32, {3}, {1, 2, 3}));
  const std::string whole = contents_of(path());
  for (std::size_t length = 1; length < whole.size(); ++length) {
    EXPECT_THAT([&] { return read_bytes(whole.substr(0, length)); },
                fails_with<FileError>("cut off"));
  }
}

TEST_F(Npy, EachFaultIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "the file is empty"},
      {"1,2,3\n4,5,6\n", "does not start as a .npy file does"},
      {"PK\3\4 and more", "zip archive"},
      {"\x93NUMPY\4 and more", "version must be 1, 2 or 3, but is 4"},
      {file_with(header_with("'|O'", "()")), "their type is '|O'"},
      {file_with(header_with("'<U3'", "()")), "their type is '<U3'"},
      {file_with(header_with("'\x1b[2J'", "()")), "their type is '?[2J'"},
      {file_with(header_with("[('x', '<f4')]", "()")), "records"},
      {file_with(header_with("'<f4'", "(-1,)")), "expected an extent"},
      {file_with(header_with("'<f4'", "(1 2)")), "expected ',' or ')'"},
      {file_with(header_with("'<f4'", "(99999999999, 99999999999)")), "larger than any memory"},
      {file_with(header_with("'<f4'", "(99999999999999,)")), "cut off"},
      {file_with(header_with("'<f4'", "(1,)"), "12345678"), "takes 4 bytes, but 8 follow"},
      {file_with("{'descr': '<f4'}"), "lacks"}};
  for (const auto& fault : cases) {
    EXPECT_THAT([&] { return read_bytes(fault.first); }, fails_with<FileError>(fault.second));
  }
  EXPECT_THAT([&] { read(folder() / "none.npy"); },
              fails_with<FileError>("none.npy: No such file"));
  EXPECT_THAT([&] { read(folder() / "a.doc"); }, fails_with<FileError>("must end in .npy"));
}

TEST_F(Npy, ADamagedHeaderGivesAnArrayOrAFileError) {
  write(path(), make_array(DType::kFloat32, {2, 2}, {1, 2, 3, 4}));
  const std::string whole = contents_of(path());
  workloads::Random random(1);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string damaged = whole;
    damaged[random.below(75)] = static_cast<char>(random.below(128));
    try {
      const Array array = read_bytes(damaged);
      EXPECT_EQ(array.size() * size_of(array.dtype()), 16);
    } catch (const FileError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 1500);
}

TEST_F(Npy, AWholeFileThatIsLargerThanMemoryIsRefused) {
  const std::int64_t bytes = 2 * host_memory_bytes();
  put_contents(path(), file_with(header_with("'|u1'", concat("(", bytes, ",)"))));
  // A hole takes no room on the disk.
  resize_file(path(), file_size(path()) + bytes);
  EXPECT_THAT([&] { return read(path()); }, ::testing::ThrowsMessage<FileError>(
                                                ::testing::HasSubstr("larger than this machine")));
}

TEST_F(Npy, AFailedWriteKeepsTheOldFile) {
  put_contents(path(), "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  EXPECT_THROW(write(path(), poisoned(DType::kFloat64, {1000}, Device::cpu())), FileError);
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_EQ(contents_of(path()), "old");
  EXPECT_EQ(folder().file_count(), 1);
}

TEST_F(Npy, WritingFollowsALinkAndKeepsPermissions) {
  const fs::path real = folder() / "real.npy";
  const fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  put_contents(real, "old");
  permissions(real, private_file);
  fs::create_symlink("real.npy", path());
  write(path(), make_array(DType::kInt32, {1}, {5}));
  EXPECT_TRUE(is_symlink(path()));
  EXPECT_THAT(integers_of(read(real)), ElementsAre(5));
  EXPECT_EQ(status(real).permissions(), private_file);
}

}  // namespace
}  // namespace numkiln::testing
