#include "sar/backproject.hpp"

#include "core/shapes.hpp"
#include "runtime/cpu/processor.hpp"
#include "sar/form.hpp"

namespace numkiln {
namespace sar {
namespace {

/// The pulses stream through a device in any case, so only the pixels must fit.
runtime::Workers choose_workers(const Inputs& inputs, const Image& image) {
  return runtime::choose_workers(
      kFunction, inputs.options.execution.device, image.home,
      [&] {
        return runtime::gpu_is_faster(cost_of(inputs, image.shape, image.dtype), cpu::core_count());
      },
      [&] {
        return static_cast<double>(product(image.shape)) *
               static_cast<double>(bytes_of_pixel(inputs, image.dtype));
      });
}

Array form_anew(const Inputs& inputs) {
  const Execution& execution = inputs.options.execution;
  const Image image = check_arguments(inputs);
  const runtime::Workers workers = choose_workers(inputs, image);
  runtime::Errand errand(kFunction, execution, image.home, workers.device);
  const Array& result = errand.add_result(image.dtype, image.shape, inputs.options.out);
  if (workers.crew.empty()) {
    form(inputs, errand, result);
  } else {
    // The crew's queues do not follow the caller's.
    runtime::open_context(image.home, execution.stream)->wait();
    form(inputs, runtime::Crew(kFunction, execution, workers.crew), result);
  }
  return errand.finish()[0];
}

}  // namespace

Array run(const Inputs& inputs) {
  const BackprojectOptions& options = inputs.options;
  Array image;
  cpu::with_default_arithmetic([&] {
    image = form_anew(inputs);
    if (options.add_to) image = add_image(*options.add_to, image, options.execution.stream);
  });
  return image;
}

}  // namespace sar

Array backproject(const Array& phase_history, const Array& frequencies, const Array& positions,
                  const Array& reference_ranges, const Pixels& pixels,
                  const BackprojectOptions& options) {
  return sar::run({phase_history, frequencies, positions, reference_ranges, pixels, options});
}

}  // namespace numkiln
