#pragma once

#include "runtime/errand.hpp"
#include "sar/aperture.hpp"
#include "sar/plan.hpp"

namespace numkiln::sar {

/// Streams the pulses through the device in blocks: to tables, and from there into the image.
class Imager {
 public:
  Imager(const Inputs& inputs, const Aperture& aperture, const Plan& plan,
         const runtime::Errand& errand);

  /// What the blocks that are on the device at once hold for each sample of one.
  static std::int64_t bytes_of_sample(const Inputs& inputs);

  /// Adds every pulse to `sums`, a contiguous complex array. Throws unless all samples are finite.
  void add_pulses(const Scene& scene, const Array& sums);

 private:
  /// The arrays of a block, on the device.
  struct Block {
    std::int64_t first;
    Array pulses;
    Array samples;
    Array frequencies;
    Array weights;
  };

  [[nodiscard]] Block bring_block(const runtime::Errand& errand, std::int64_t first) const;
  /// For the block's pulses from `begin` up to `end`, without scratch.
  [[nodiscard]] Compression compression_of(const Block& block, std::int64_t begin,
                                           std::int64_t end) const;
  void project_block(const Block& block, const Scene& scene, const Array& sums) const;
  void compress(const Block& block) const;
  void compress_turn(const Block& block, std::int64_t begin, std::int64_t end,
                     std::int64_t slot) const;
  void check_samples(std::int64_t first, std::int64_t end) const;

  const Inputs& inputs_;
  const Aperture& aperture_;
  const Plan& plan_;
  const runtime::Errand& errand_;
  Basis basis_;
  /// Both have the shape of the phase history. One that all pulses share is on the device.
  Array frequencies_;
  Array weights_;
  Array magnitudes_;
  Array level_;
  /// Both have a slot for each of the turns that run at once.
  Array spectra_;
  Array planes_;
  Array tables_;
  std::int64_t table_bytes_;
};

}  // namespace numkiln::sar
