// zlib's gzread would be shorter, but it ignores whatever follows a member and starts no new one.
// So a damaged second member would lose rows.

#include "io/gzip.hpp"

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

#include "core/arithmetic.hpp"
#include "core/text.hpp"

namespace numkiln::io {

std::string gunzip(ByteSource& source) {
  constexpr int kGzipWrapper = 16;
  constexpr std::int64_t kPieceBytes = 64 * kKiB;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);

  std::string packed;
  std::string piece(kPieceBytes, '\0');
  std::string unpacked;
  while (true) {
    if (stream.avail_in == 0) {
      packed = source.read_text(std::min(source.remaining(), kPieceBytes), "the gzip data");
      stream.next_in = reinterpret_cast<Bytef*>(packed.data());
      stream.avail_in = static_cast<uInt>(packed.size());
    }
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = kPieceBytes;
    const int status = inflate(&stream, Z_NO_FLUSH);
    unpacked.append(piece, 0, piece.size() - stream.avail_out);
    if (status == Z_OK) continue;
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status == Z_BUF_ERROR) source.fail("the file is cut off inside its gzip data");
    if (status != Z_STREAM_END) {
      source.fail(concat("its gzip data is damaged: ", stream.msg != nullptr ? stream.msg : "?"));
    }
    if (stream.avail_in == 0 && source.remaining() == 0) return unpacked;
    inflateReset(&stream);
  }
}

}  // namespace numkiln::io
