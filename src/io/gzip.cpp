// zlib's gzread would be shorter, but it ignores whatever follows a member and starts no new one.
// So a damaged second member would lose rows.

#include "io/gzip.hpp"

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

#include "core/arithmetic.hpp"
#include "core/host_memory.hpp"
#include "core/text.hpp"

namespace numkiln::io {
namespace {

constexpr int kGzipWrapper = 16;
constexpr std::int64_t kPieceBytes = 64 * kKiB;

}  // namespace

std::string gunzip(ByteSource& source) {
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kGzipWrapper) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);

  const std::int64_t most_bytes = host_memory_bytes() / 3;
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
    // A string that grows needs three times its size for a moment.
    if (std::ssize(unpacked) > most_bytes)
      source.fail("it unpacks to over a third of this machine's memory");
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

GzipWriter::GzipWriter(AtomicFile& file)
    : file_(file), stream_(std::make_unique<z_stream>()), piece_(kPieceBytes, '\0') {
  constexpr int kUsualMemoryLevel = 8;
  // Digits have few long repeats, so a higher level gains little for its time.
  if (deflateInit2(stream_.get(), Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + kGzipWrapper,
                   kUsualMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

GzipWriter::~GzipWriter() { deflateEnd(stream_.get()); }

void GzipWriter::write(std::string_view bytes) {
  // zlib counts in 32 bits.
  for (std::size_t at = 0; at < bytes.size(); at += kMiB) pack(bytes.substr(at, kMiB), Z_NO_FLUSH);
}

void GzipWriter::finish() { pack({}, Z_FINISH); }

void GzipWriter::pack(std::string_view bytes, int flush) {
  stream_->avail_in = static_cast<uInt>(bytes.size());
  stream_->next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  do {
    stream_->next_out = reinterpret_cast<Bytef*>(piece_.data());
    stream_->avail_out = kPieceBytes;
    deflate(stream_.get(), flush);
    file_.write({piece_.data(), piece_.size() - stream_->avail_out});
  } while (stream_->avail_out == 0);
}

}  // namespace numkiln::io
