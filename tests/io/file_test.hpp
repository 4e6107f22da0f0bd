#pragma once

#include <zlib.h>

#include <array>
#include <bit>
#include <string>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "support/arrays.hpp"
#include "support/files.hpp"

namespace numkiln::testing {

using Fields = std::vector<std::string>;
/// The bytes of a file, and a part of the message that refuses it.
using Faults = std::vector<std::pair<std::string, std::string>>;

inline Array doubles(const Shape& shape, const std::vector<Exact>& values) {
  return make_array(DType::kFloat64, shape, values);
}

template <class... Numbers>
std::string packed(std::endian order, Numbers... numbers) {
  const auto bytes_of = [&](auto number) {
    auto bytes = std::bit_cast<std::array<char, sizeof number>>(number);
    if (order != std::endian::native) std::ranges::reverse(bytes);
    return std::string(bytes.begin(), bytes.end());
  };
  return (bytes_of(numbers) + ...);
}

template <class... Numbers>
std::string little(Numbers... numbers) {
  return packed(std::endian::little, numbers...);
}

inline std::string utf16(std::u16string_view text, std::endian order) {
  std::string bytes = packed(order, u'\uFEFF');
  for (const char16_t unit : text) bytes += packed(order, unit);
  return bytes;
}

class FileTest : public ::testing::Test {
 protected:
  [[nodiscard]] const TemporaryDirectory& folder() const { return folder_; }

  [[nodiscard]] Array read_as(const std::string& name, const std::string& bytes,
                              const Fields& fields = {}) const {
    std::filesystem::remove(folder_ / name);
    put_contents(folder_ / name, bytes);
    return read(folder_ / name, {.fields = fields});
  }

  void expect_same(const std::string& name, const std::vector<std::string>& files,
                   const Array& expected, const Fields& fields = {}) const {
    for (const std::string& bytes : files) {
      EXPECT_NO_THROW(EXPECT_TRUE(identical(read_as(name, bytes, fields), expected)) << bytes)
          << bytes;
    }
  }

  void expect_refused(const std::string& name, const Faults& faults,
                      const Fields& fields = {}) const {
    for (const auto& fault : faults) {
      EXPECT_THAT([&] { return read_as(name, fault.first, fields); },
                  ::testing::ThrowsMessage<FileError>(::testing::AllOf(
                      ::testing::HasSubstr(name), ::testing::HasSubstr(fault.second))))
          << fault.first;
    }
  }

  [[nodiscard]] std::string gzipped(const std::string& bytes) const {
    const std::filesystem::path path = folder_ / "packed";
    gzFile file = gzopen(path.c_str(), "wb");
    gzwrite(file, bytes.data(), static_cast<unsigned>(bytes.size()));
    gzclose(file);
    return contents_of(path);
  }

 private:
  TemporaryDirectory folder_;
};

}  // namespace numkiln::testing
