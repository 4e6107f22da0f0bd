#include "io/text/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <string_view>

#include "core/text.hpp"

namespace numkiln::io {
namespace {

using namespace std::string_view_literals;

std::string_view to_utf8(std::string_view bytes, const char* encoding, ByteSource& source) {
  // Two bytes of UTF-16 become three at most.
  std::string text(bytes.size() / 2 * 3, '\0');
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    source.fail(concat("this system cannot convert ", encoding, "; save the file as UTF-8"));
  }
  char* from = const_cast<char*>(bytes.data());  // iconv only reads it
  char* to = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &left, &to, &room);
  const bool cut_off = errno == EINVAL;
  iconv_close(converter);
  text.resize(text.size() - room);
  if (left > 0) {
    source.fail(concat("line ", std::ranges::count(text, '\n') + 1, ": its ", encoding, " is ",
                       cut_off ? "cut off" : "damaged"));
  }
  return source.replace_rest(std::move(text));
}

}  // namespace

std::string_view read_decoded(ByteSource& source) {
  std::string_view bytes = source.read_rest();
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) {
    return to_utf8(bytes, "UTF-32", source);
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return to_utf8(bytes, "UTF-16", source);
  }
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  return bytes;
}

}  // namespace numkiln::io
