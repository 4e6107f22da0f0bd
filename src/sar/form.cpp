#include "sar/form.hpp"

#include <algorithm>

#include "core/cuts.hpp"
#include "core/shapes.hpp"
#include "core/views.hpp"
#include "numkiln/expression.hpp"
#include "runtime/cpu/processor.hpp"
#include "runtime/memory_limit.hpp"
#include "sar/backends.hpp"
#include "sar/imager.hpp"
#include "sar/resident_scene.hpp"
#include "sar/share.hpp"

namespace numkiln::sar {
namespace {

Plan make_plan(const Inputs& inputs, Aperture& aperture, const ResidentScene& resident,
               const runtime::Errand& errand, int sharers) {
  // The budget for the pixels is half of the limit.
  const std::int64_t scratch = runtime::memory_limit() / 5 * 2 / sharers;
  const Scene& scene = resident.scene();
  const Extent extent = errand.run([&](auto& context) { return survey(context, scene); });
  resident.check(extent);
  const Patches patches = errand.run([](auto& context) { return patches_on(context); });
  const Problem problem{.demands = aperture.look_at(scene, extent),
                        .accuracy_db = inputs.options.accuracy_db,
                        .pixels = scene.count,
                        .legs = aperture.legs(),
                        .radius = extent.radius,
                        .quadratic_radius = patches.quadratic
                                                ? resident.level_radius(*patches.quadratic)
                                                : std::nullopt,
                        .scratch_bytes = scratch,
                        .bytes_of_sample = Imager::bytes_of_sample(inputs)};
  return errand.run([&](auto& context) { return plan_on(context, problem); });
}

/// So that a message counts the pixels of the whole image.
void check_pixels(const Inputs& inputs, const Shape& shape) {
  const Execution silent;
  const runtime::Errand host(kFunction, silent, Device::cpu(), Device::cpu());
  const ResidentScene resident(inputs.pixels, shape, host, nullptr);
  resident.check(host.run([&](auto& context) { return survey(context, resident.scene()); }));
}

/// Rows of the image, or whatever else it has most of.
struct Bands {
  Bands(const Shape& shape, std::int64_t wanted) {
    if (wanted == 1 || shape.empty()) return;
    if (shape[0] < wanted) axis = static_cast<int>(std::ranges::max_element(shape) - shape.begin());
    extent = shape[axis];
    count = std::min(wanted, extent);
  }

  [[nodiscard]] std::int64_t start(std::int64_t band) const {
    return even_start(extent, count, band);
  }

  int axis = 0;
  std::int64_t extent = 1;
  std::int64_t count = 1;
};

Bands bands_for(const Inputs& inputs, const runtime::Crew& crew, int member, const Array& image) {
  const std::int64_t bytes = image.size() * bytes_of_pixel(inputs, image.dtype());
  const std::int64_t budget = crew.budget(member);
  return {image.shape(), bytes <= budget ? 1 : ceil_div(bytes, budget / crew.queues(member))};
}

}  // namespace

void form(const Inputs& inputs, const runtime::Errand& errand, const Array& image, int sharers) {
  Aperture aperture(inputs);
  runtime::Context& worker = errand.worker();
  if (image.size() == 0 || inputs.phase_history.size() == 0) {
    if (image.size() > 0) worker.zero(image);
    return errand.report(1);
  }
  const ResidentScene resident(inputs.pixels, image.shape(), errand,
                               inputs.options.execution.stream);
  const Plan plan = make_plan(inputs, aperture, resident, errand, sharers);
  const bool widens = plan.needs_double_sums && image.dtype() == DType::kComplex64;
  const Array sums = widens ? worker.allocate(DType::kComplex128, image.shape()) : image;
  worker.zero(sums);
  Imager(inputs, aperture, plan, errand).add_pulses(resident.scene(), sums);
  if (widens) worker.copy(sums, image);
}

void form(const Inputs& inputs, const runtime::Crew& crew, const Array& image) {
  const runtime::Cost cost = cost_of(inputs, image.shape(), image.dtype());
  const std::vector<std::int64_t> starts = crew.share_out(
      inputs.pulses(), [](std::int64_t pulses) { return static_cast<double>(pulses); },
      [&](DeviceKind kind) { return runtime::seconds_on(kind, cost, cpu::core_count()); });
  std::vector<Bands> bands;
  std::vector<std::int64_t> counts;
  std::vector<Array> images{image};
  for (int member = 0; member < crew.size(); ++member) {
    // The first fills the image, even with no pulse.
    const bool is_idle = member > 0 && starts[member] == starts[member + 1];
    bands.push_back(bands_for(inputs, crew, member, image));
    counts.push_back(is_idle ? 0 : bands.back().count);
    if (member > 0)
      images.push_back(is_idle ? Array() : Array::empty(image.dtype(), image.shape()));
  }
  if (std::ranges::max(counts) > 1) check_pixels(inputs, image.shape());

  crew.run(counts, [&](const runtime::Crew::Task& task) {
    const Bands& own = bands[task.member];
    Share share(inputs, starts[task.member], starts[task.member + 1]);
    Array part = images[task.member];
    if (own.count > 1) {
      const std::int64_t begin = own.start(task.index);
      const std::int64_t end = own.start(task.index + 1);
      share.pixels = band_of(inputs.pixels, own.axis, begin, end);
      part = slice(part, own.axis, begin, end);
    }
    cpu::with_default_arithmetic([&] {
      runtime::Errand errand(kFunction, task.execution, Device::cpu(), task.device);
      form(share.inputs(), errand, errand.add_result(part.dtype(), part.shape(), part),
           crew.tasks_at_once(task.device, counts));
      errand.finish();
    });
  });
  for (int member = 1; member < crew.size(); ++member) {
    if (counts[member] > 0) add_image(image, images[member]);
  }
}

std::int64_t bytes_of_pixel(const Inputs& inputs, DType image) {
  const int coordinates = std::holds_alternative<Grid>(inputs.pixels) ? 1 : 3;
  // The sums may be wider than the image.
  return size_of(image) + size_of(DType::kComplex128) + coordinates * size_of(DType::kFloat64);
}

runtime::Cost cost_of(const Inputs& inputs, const Shape& image, DType dtype) {
  constexpr double kFlopsOfPixel = 30;
  constexpr double kFlopsOfSample = 1000;
  const auto samples = static_cast<double>(inputs.samples());
  return {static_cast<double>(inputs.pulses()),
          kFlopsOfPixel * static_cast<double>(product(image)) + kFlopsOfSample * samples,
          samples * static_cast<double>(size_of(dtype))};
}

Array add_image(const Array& total, const Array& part, void* stream) {
  return evaluate("old + new", {{"old", total}, {"new", part}},
                  {.out = total, .execution = {.stream = stream}});
}

}  // namespace numkiln::sar
