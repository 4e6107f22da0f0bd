#include "sar/aperture.hpp"

#include <span>

#include "core/arithmetic.hpp"
#include "core/views.hpp"
#include "runtime/cpu/parallel_for.hpp"
#include "sar/windows.hpp"

namespace numkiln::sar {
namespace {

constexpr std::int64_t kFrequenciesInTurn = 4 * kMiB;
constexpr std::int64_t kGrainFrequencies = 32 * kKiB;
/// A pulse with one frequency is given a band of this share of it.
constexpr double kLeastBand = 0x1p-26;
/// In radians.
constexpr double kMostDriftInCell = 0.25;

/// Its step is NaN unless the frequencies are finite.
Band fit_band(std::span<const double> frequencies) {
  const auto count = static_cast<double>(frequencies.size());
  const double middle = (count - 1) / 2;
  const double start = frequencies[0];
  double moment = 0;
  double lowest = start;
  double highest = start;
  for (double place = -middle; const double frequency : frequencies) {
    moment += place++ * (frequency - start);
    lowest = std::min(lowest, frequency);
    highest = std::max(highest, frequency);
  }
  const double largest = std::max(-lowest, highest);
  double step = 12 * moment / std::max(count * (count * count - 1), 1.0);
  if (const double least = kLeastBand * std::max(largest, 1.0) / count; std::abs(step) < least)
    step = least;
  double below = 0;
  double above = 0;
  for (double place = 0; const double frequency : frequencies) {
    const double residual = frequency - start - place++ * step;
    below = std::min(below, residual);
    above = std::max(above, residual);
  }
  const double first = start + (below + above) / 2;
  const double carrier = first + std::floor(count / 2) * step;
  return {first, step, (above - below) / 2, std::max(highest - carrier, carrier - lowest), largest};
}

std::vector<Band> fit_bands(const Array& frequencies, std::int64_t samples,
                            std::int64_t first_pulse, void* stream) {
  const bool is_shared = frequencies.rank() == 1 || frequencies.strides()[0] == 0;
  std::vector<Band> bands(is_shared ? 1 : frequencies.shape()[0]);
  const std::int64_t turn = ceil_div(kFrequenciesInTurn, samples);
  for (std::int64_t first = 0; first < std::ssize(bands); first += turn) {
    const std::int64_t count = std::min(turn, std::ssize(bands) - first);
    const Array rows =
        on_host(frequencies.rank() == 1 ? frequencies : slice(frequencies, 0, first, first + count),
                stream);
    cpu::parallel_for(
        count, ceil_div(kGrainFrequencies, samples), [&](std::int64_t begin, std::int64_t end) {
          for (std::int64_t row = begin; row < end; ++row)
            bands[first + row] = fit_band(std::span(rows.data<double>() + row * samples, samples));
        });
  }
  const auto bad =
      std::ranges::find_if(bands, [](const Band& band) { return !std::isfinite(band.step); });
  if (bad == bands.end()) return bands;
  if (frequencies.rank() == 1) {
    finite_on_host("frequencies", frequencies, "sample", stream);
    refuse("frequencies must be small enough to add up in float64");
  }
  refuse("frequencies must be finite, but those of pulse ", first_pulse + (bad - bands.begin()),
         " are not");
}

}  // namespace

Aperture::Aperture(const Inputs& inputs)
    : place_(inputs.place()), samples_(inputs.samples()), legs_(inputs.options.receivers ? 2 : 1) {
  const BackprojectOptions& options = inputs.options;
  void* const stream = options.execution.stream;
  antennas_[0] = finite_on_host("positions", inputs.positions, "pulse", stream, place_.first);
  antennas_[1] = options.receivers ? finite_on_host("receivers", *options.receivers, "pulse",
                                                    stream, place_.first)
                                   : antennas_[0];
  references_ =
      finite_on_host("reference_ranges", inputs.reference_ranges, "pulse", stream, place_.first);
  if (inputs.phase_history.size() > 0)
    bands_ = fit_bands(inputs.frequencies, samples_, place_.first, stream);
  if (options.window && inputs.weights() == nullptr) window_ = std::get<Window>(*options.window);
  if (const auto* const grid = std::get_if<Grid>(&inputs.pixels))
    origin_ = {grid->origin[0], grid->origin[1], grid->origin[2]};
}

Point Aperture::antenna(int leg, std::int64_t index) const {
  const double* const values = antennas_[leg].data<double>() + 3 * index;
  return Point{values[0], values[1], values[2]} - origin_;
}

Demands Aperture::look_at(const Scene& scene, const Extent& extent) {
  Demands demands{.pulses = references_.size(), .samples = samples_};
  const auto raise = [](double& most, double value) { most = std::max(most, value); };
  const double diagonal = length_of(scene.place(extent.high - extent.low));
  middles_.resize(demands.pulses);
  for (std::int64_t index = 0; index < demands.pulses; ++index) {
    const double reference = reference_range(index);
    double middle = -reference;
    double depth = 0;
    for (int leg = 0; leg < legs_; ++leg) {
      const Point position = antenna(leg, index);
      const auto [low, high] = distances_from(position, scene, extent);
      middle += (low + high) / (2 * legs_);
      depth += (high - low) / legs_;
      demands.nearest = std::min(demands.nearest, low);
      raise(demands.farthest, std::max({high, length_of(position), std::abs(reference)}));
    }
    middles_[index] = middle;
    const Band& band = band_of(index);
    const double step = std::abs(band.step);
    const double per_metre = 2 * step / kLightSpeed;
    raise(demands.half_band, band.half_width / step);
    raise(demands.carrier, (band.highest + band.half_width) / step);
    demands.least_carrier =
        std::min(demands.least_carrier, (band.highest - band.half_width) / step);
    raise(demands.wavenumber, 2 * kTau * band.highest / kLightSpeed);
    raise(demands.intervals_per_metre, per_metre);
    raise(demands.depth, depth * per_metre);
    raise(demands.foreshortening, depth < diagonal ? depth / diagonal : 1);
    // A cell lies up to one from its pixels, so cells must be short where the unevenness is large.
    const double per_interval = kTau * band.unevenness / step;
    const double length = std::max(static_cast<double>(samples_), per_interval / kMostDriftInCell);
    raise(demands.least_length, length);
    const double drift = per_interval * (depth * per_metre / 2 + 1 / length);
    if (drift > demands.drift) {
      demands.drift = drift;
      demands.most_uneven_pulse = place_.first + index;
      demands.unevenness = band.unevenness;
    }
  }
  return demands;
}

Pulse Aperture::pulse(std::int64_t index, const Resolution& resolution) const {
  const Band& band = band_of(index);
  const double sampling = static_cast<double>(resolution.length) * band.step;
  const double cells_per_metre = 2 * sampling / kLightSpeed;
  const double middle_cell = std::round(middles_[index] * cells_per_metre);
  const double first_cell = middle_cell - std::floor(static_cast<double>(resolution.cells) / 2);
  return {
      .antennas = {antenna(0, index), antenna(1, index)},
      .cells_per_metre = cells_per_metre,
      .cell_of_start = reference_range(index) * cells_per_metre + first_cell,
      .turns_per_cell =
          (band.first + static_cast<double>(resolution.carrier_sample()) * band.step) / sampling,
      .first_cell = first_cell,
      .middle_cell = middle_cell,
      .first_frequency = band.first,
      .frequency_step = band.step,
      .weight = window_ ? weight_of(*window_, place_.first + index, place_.total) : 1};
}

}  // namespace numkiln::sar
