#include "runtime/kernel_sources.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "numkiln/error.hpp"

namespace numkiln::runtime {

std::vector<SourceFile> with_includes(std::string_view name, std::span<const SourceFile> files) {
  std::vector<SourceFile> needed;
  const auto add = [&](std::string_view wanted) {
    if (std::ranges::find(needed, wanted, &SourceFile::name) != needed.end()) return;
    const auto file = std::ranges::find(files, wanted, &SourceFile::name);
    if (file == files.end()) throw Error(concat("the kernel source ", wanted, " is not embedded"));
    needed.push_back(*file);
  };
  add(name);
  constexpr std::string_view kDirective = "#include \"";
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way
  for (std::size_t next = 0; next < needed.size(); ++next) {
    std::string_view rest = needed[next].text;
    for (auto at = rest.find(kDirective); at != std::string_view::npos;
         at = rest.find(kDirective)) {
      rest.remove_prefix(at + kDirective.size());
      add(rest.substr(0, rest.find('"')));
    }
  }
  return needed;
}

}  // namespace numkiln::runtime
