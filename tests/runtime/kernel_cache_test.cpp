#include "runtime/kernel_cache.hpp"

#include <gtest/gtest.h>

#include "runtime/cpu/thread_pool.hpp"
#include "support/files.hpp"

namespace numkiln::testing {
namespace {

namespace fs = std::filesystem;

class KernelCache : public ::testing::Test {
 protected:
  /// Whether the entry had to be built. It must be right either way.
  [[nodiscard]] bool builds(const std::string& key = "key") const {
    bool built = false;
    const std::string binary = std::string("binary\n\0of ", 11) + key;
    const auto build = [&] {
      built = true;
      return std::string(binary);
    };
    EXPECT_EQ(runtime::KernelCache(folder()).get(key, build), binary);
    return built;
  }

  [[nodiscard]] fs::path folder() const { return temporary_ / "deep/cache"; }
  [[nodiscard]] fs::path entry() const { return fs::directory_iterator(folder())->path(); }

 private:
  TemporaryDirectory temporary_;
};

TEST_F(KernelCache, BuildsOnceForEachKey) {
  EXPECT_TRUE(builds("driver 1"));
  EXPECT_FALSE(builds("driver 1"));
  EXPECT_TRUE(builds("driver 2"));
  EXPECT_FALSE(builds("driver 1"));
}

TEST_F(KernelCache, RebuildsAnEntryThatIsCutOffOrChangedAnywhere) {
  ASSERT_TRUE(builds());
  const std::string whole = contents_of(entry());
  for (std::size_t at = 0; at < whole.size(); ++at) {
    put_contents(entry(), whole.substr(0, at));
    EXPECT_TRUE(builds()) << "cut at " << at;
    std::string changed = whole;
    changed[at] ^= 1;
    put_contents(entry(), changed);
    EXPECT_TRUE(builds()) << "changed at " << at;
  }
  EXPECT_FALSE(builds());
}

TEST_F(KernelCache, DoesNotTakeAnotherKeysEntryForItsOwn) {
  ASSERT_TRUE(builds("key and more"));
  const std::string other = contents_of(entry());
  remove(entry());
  ASSERT_TRUE(builds("key"));
  put_contents(entry(), other);
  EXPECT_TRUE(builds("key"));
}

TEST_F(KernelCache, IsPrivateAndDistrustsWhatOthersCouldWrite) {
  ASSERT_TRUE(builds());
  EXPECT_EQ(status(folder()).permissions(), fs::perms::owner_all);
  EXPECT_EQ(status(entry()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  permissions(entry(), fs::perms::others_write, fs::perm_options::add);
  EXPECT_TRUE(builds());
  EXPECT_FALSE(builds());
}

TEST_F(KernelCache, CostsOnlyTimeIfItCannotBeWritten) {
  put_contents(folder().parent_path(), "a file where the folder should be");
  EXPECT_TRUE(builds());
  EXPECT_TRUE(builds());
}

TEST_F(KernelCache, MayBeFilledByManyAtOnce) {
  cpu::set_thread_count(8);
  cpu::run_tasks(200,
                 [&](std::int64_t task) { static_cast<void>(builds(std::to_string(task / 10))); });
  cpu::set_thread_count(0);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder()), {}), 20);
}

}  // namespace
}  // namespace numkiln::testing
