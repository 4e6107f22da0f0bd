# A script: writes OUTPUT, a C++ file that holds the text of each of FILES, named relative to ROOT.
set(entries "")
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" text)
  string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"runtime/kernel_sources.hpp\"

namespace numkiln::runtime {

using namespace std::string_view_literals;

constexpr SourceFile kFiles[] = {
${entries}};

std::span<const SourceFile> embedded_sources() { return kFiles; }

}  // namespace numkiln::runtime
")
