// As many multiply-adds as one core can do.

#include <array>
#include <cstdint>

namespace {

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64;
#elif defined(__AVX__)
constexpr int kVectorBytes = 32;
#else
constexpr int kVectorBytes = 16;
#endif

using Vector = float __attribute__((vector_size(kVectorBytes)));

/// Enough independent sums to fill the pipelines, and few enough to stay in registers.
constexpr std::size_t kChains = 12;

}  // namespace

/// Returns the single-precision flops done. `sink` keeps the work from being optimised away.
extern "C" double multiply_add(std::int64_t rounds, float* sink) {
  const Vector factor = Vector{} + *sink;
  std::array<Vector, kChains> sums{};
  for (std::size_t chain = 0; chain < kChains; ++chain) sums[chain] += static_cast<float>(chain);
  for (std::int64_t round = 0; round < rounds; ++round) {
    for (Vector& sum : sums) sum = sum * factor + factor;
  }
  for (const Vector& sum : sums) {
    for (std::size_t lane = 0; lane < kVectorBytes / sizeof(float); ++lane) *sink += sum[lane];
  }
  return 2.0 * static_cast<double>(rounds) * kChains * kVectorBytes / sizeof(float);
}
