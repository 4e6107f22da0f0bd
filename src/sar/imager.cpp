#include "sar/imager.hpp"

#include <atomic>

#include "core/dtypes.hpp"
#include "core/views.hpp"
#include "numkiln/signal.hpp"
#include "runtime/cpu/parallel_for.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "sar/backends.hpp"
#include "sar/polynomials.hpp"
#include "sar/windows.hpp"

namespace numkiln::sar {
namespace {

/// Waiting now and then bounds the pinned memory, and finds bad samples soon.
constexpr std::int64_t kBlocksBetweenWaits = 4;

Array weights_across_band(const Inputs& inputs) {
  if (inputs.weights() != nullptr) return *inputs.weights();
  const auto& window = inputs.options.window;
  const Array weights = Array::empty(DType::kFloat64, {window ? inputs.samples() : 1});
  for (std::int64_t at = 0; at < weights.size(); ++at)
    weights.mutable_data<double>()[at] =
        window ? weight_of(std::get<Window>(*window), at, weights.size()) : 1;
  return weights;
}

DType sample_type(const Inputs& inputs) {
  return promote(as_inexact(inputs.phase_history.dtype()), DType::kComplex64);
}

/// What is repeated travels once.
Array bring_plane(const runtime::Errand& errand, const Array& plane) {
  return broadcast_to(errand.bring(without_repeats(plane), DType::kFloat64), plane.shape());
}

Plane plane_from(const Array& array, std::int64_t pulse) {
  return {array.data<double>() + pulse * array.strides()[0], array.strides()[0],
          array.strides()[1]};
}

}  // namespace

Imager::Imager(const Inputs& inputs, const Aperture& aperture, const Plan& plan,
               const runtime::Errand& errand)
    : inputs_(inputs),
      aperture_(aperture),
      plan_(plan),
      errand_(errand),
      basis_(basis_for(plan.resolution.degree)),
      frequencies_(broadcast_to(inputs.frequencies, inputs.phase_history.shape())),
      weights_(broadcast_to(weights_across_band(inputs), inputs.phase_history.shape())) {
  for (Array* const plane : {&frequencies_, &weights_}) {
    if (plane->strides()[0] == 0) *plane = bring_plane(errand, *plane);
  }
  runtime::Context& worker = errand.worker();
  const Resolution& resolution = plan.resolution;
  magnitudes_ = worker.allocate(DType::kFloat64, {inputs.pulses()});
  level_ = worker.allocate(DType::kFloat64, {1});
  const auto allocate_rows = [&](std::int64_t length) {
    return worker.allocate(DType::kComplex64,
                           {plan.turns_at_once * plan.pulses_in_turn, resolution.planes(), length});
  };
  spectra_ = allocate_rows(resolution.samples);
  planes_ = allocate_rows(resolution.length);
  const auto [bytes, margin] = errand.run([&](auto& context) { return table_size(context, plan); });
  table_bytes_ = bytes;
  const std::int64_t end = margin + plan.pulses_in_block * bytes;
  tables_ = slice(worker.allocate(DType::kUInt8, {end + margin}), 0, margin, end);
}

std::int64_t Imager::bytes_of_sample(const Inputs& inputs) {
  constexpr std::int64_t kBlocksAtOnce = 3;
  std::int64_t bytes = size_of(sample_type(inputs));
  for (const Array* const plane : {&inputs.frequencies, inputs.weights()}) {
    if (plane != nullptr && plane->rank() == 2) bytes += size_of(DType::kFloat64);
  }
  return kBlocksAtOnce * bytes;
}

void Imager::add_pulses(const Scene& scene, const Array& sums) {
  const std::int64_t pulses = inputs_.pulses();
  const std::int64_t step = plan_.pulses_in_block;
  const Device device = errand_.worker().device();
  const Execution silent;
  // It brings the next block while this one is projected.
  std::optional<runtime::Errand> courier;
  if (inputs_.phase_history.device() == Device::cpu() && device != Device::cpu() && pulses > step)
    courier.emplace(kFunction, silent, Device::cpu(), device);
  // Pinned samples take no time of the host, so they start before the kernels are queued.
  const bool starts_early = courier && courier->worker().reaches(inputs_.phase_history);
  std::int64_t checked = 0;
  Block block{};
  Block next = bring_block(courier ? *courier : errand_, 0);
  for (std::int64_t first = 0; first < pulses; first += step) {
    const std::int64_t end = std::min(first + step, pulses);
    const Block previous = std::exchange(block, std::exchange(next, {}));
    if (courier) courier->worker().wait();
    if (starts_early && end < pulses) next = bring_block(*courier, end);
    // The courier may then use the memory of the previous block again.
    if (courier) errand_.worker().wait();
    project_block(block, scene, sums);
    if (!starts_early && end < pulses) next = bring_block(courier ? *courier : errand_, end);
    if (end == pulses || end - checked == kBlocksBetweenWaits * step)
      check_samples(std::exchange(checked, end), end);
    errand_.report(static_cast<double>(end) / static_cast<double>(pulses));
  }
}

void Imager::project_block(const Block& block, const Scene& scene, const Array& sums) const {
  compress(block);
  const Projection work{.scene = scene,
                        .tiling = {},
                        .resolution = plan_.resolution,
                        .count = static_cast<int>(block.samples.shape()[0]),
                        .whole_blocks = 0,
                        .splits = 1,
                        .pulses = static_cast<const Pulse*>(block.pulses.data()),
                        .tables = tables_.data(),
                        .tables_by_bits = 0,
                        .level = level_.data<double>(),
                        .has_double_sums = sums.dtype() == DType::kComplex128,
                        .sums = sums.mutable_data()};
  errand_.run([&](auto& context) { project(context, plan_, work); });
}

Imager::Block Imager::bring_block(const runtime::Errand& errand, std::int64_t first) const {
  const std::int64_t end = std::min(first + plan_.pulses_in_block, inputs_.pulses());
  const Array samples =
      errand.bring(slice(inputs_.phase_history, 0, first, end), sample_type(inputs_));
  const Array pulses = Array::empty(DType::kFloat64, {end - first, sizeof(Pulse) / sizeof(double)});
  for (std::int64_t index = first; index < end; ++index)
    static_cast<Pulse*>(pulses.mutable_data())[index - first] =
        aperture_.pulse(index, plan_.resolution);
  const auto rows_of = [&](const Array& plane) {
    // Only the worker's queue follows what has written a plane on the device.
    return bring_plane(plane.device() == Device::cpu() ? errand : errand_,
                       slice(plane, 0, first, end));
  };
  return {first, errand.bring(pulses, DType::kFloat64), samples, rows_of(frequencies_),
          rows_of(weights_)};
}

Compression Imager::compression_of(const Block& block, std::int64_t begin, std::int64_t end) const {
  return {.resolution = plan_.resolution,
          .basis = basis_,
          .count = end - begin,
          .pulses = static_cast<const Pulse*>(block.pulses.data()) + begin,
          .samples = slice(block.samples, 0, begin, end).data(),
          .frequencies = plane_from(block.frequencies, begin),
          .weights = plane_from(block.weights, begin),
          .magnitudes = magnitudes_.mutable_data<double>() + block.first + begin,
          .level = level_.mutable_data<double>(),
          .spectra = nullptr,
          .planes = nullptr,
          .tables = tables_.mutable_data<std::uint8_t>() + begin * table_bytes_};
}

void Imager::compress(const Block& block) const {
  const std::int64_t count = block.samples.shape()[0];
  errand_.run([&](auto& context) {
    context.zero(level_);
    measure(context, block.samples.dtype(), compression_of(block, 0, count));
  });
  const std::int64_t step = plan_.pulses_in_turn;
  std::atomic<std::int64_t> next{0};
  const auto take_turns = [&](std::int64_t slot) {
    for (std::int64_t begin = next.fetch_add(step); begin < count; begin = next.fetch_add(step))
      compress_turn(block, begin, std::min(begin + step, count), slot);
  };
  if (plan_.turns_at_once == 1) return take_turns(0);
  const bool has_idle_threads = 2 * plan_.turns_at_once <= cpu::thread_count();
  cpu::parallel_for(plan_.turns_at_once, 1, [&](std::int64_t slot, std::int64_t /*end*/) {
    has_idle_threads ? take_turns(slot) : cpu::run_unaided([&] { take_turns(slot); });
  });
}

void Imager::compress_turn(const Block& block, std::int64_t begin, std::int64_t end,
                           std::int64_t slot) const {
  const std::int64_t first = slot * plan_.pulses_in_turn;
  const Array spectra = slice(spectra_, 0, first, first + end - begin);
  const Array planes = slice(planes_, 0, first, first + end - begin);
  Compression work = compression_of(block, begin, end);
  work.spectra = static_cast<float*>(spectra.mutable_data());
  work.planes = static_cast<const float*>(planes.data());
  errand_.run([&](auto& context) {
    spread(context, block.samples.dtype(), work);
    ifft(spectra, {.n = plan_.resolution.length,
                   .norm = FftNorm::kForward,
                   .out = planes,
                   .execution = {.stream = context.stream()}});
    assemble(context, plan_, work);
  });
}

void Imager::check_samples(std::int64_t first, std::int64_t end) const {
  const Array magnitudes = errand_.worker().fetch(slice(magnitudes_, 0, first, end));
  errand_.worker().wait();
  for (std::int64_t index = first; index < end; ++index) {
    if (std::isfinite(magnitudes.data<double>()[index - first])) continue;
    refuse(inputs_.weights() != nullptr ? "phase_history times window" : "phase_history",
           " must be finite, but is not in pulse ", inputs_.place().first + index);
  }
}

}  // namespace numkiln::sar
