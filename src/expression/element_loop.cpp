#include "expression/element_loop.hpp"

#include <utility>

#include "expression/cpu/interpreter.hpp"
#include "expression/gpu/source.hpp"
#include "expression/gpu/words.hpp"

namespace numkiln::expression {

ElementLoop::ElementLoop(Routine routine) : routine_(std::move(routine)), schedule_(routine_) {}

std::optional<std::vector<std::uint64_t>> ElementLoop::share(
    std::span<const std::uint64_t> scalars) const {
  std::optional<std::vector<std::uint64_t>> shared;
  cpu::with_default_arithmetic([&] { shared = run_prologue(routine_, scalars); });
  return shared;
}

void ElementLoop::run(cpu::Context& context, const Work& work) const {
  interpret(context, routine_, schedule_, work);
}

void ElementLoop::run(runtime::Accelerator& context, const Work& work) {
  const Loop loop(work);
  const Layout layout = choose_layout(routine_, loop, work);
  const runtime::GeneratedKernel*& kernel = kernels_[layout];
  if (kernel == nullptr) kernel = &generate_kernel(routine_, layout);

  const WordMap map(routine_, layout);
  const Launch launch = fill_words(map, routine_, layout, loop, work);
  std::vector<const Array*> arrays;
  arrays.reserve(routine_.ports.size() + 2);
  for (std::size_t port = 0; port < routine_.ports.size(); ++port)
    arrays.push_back(&work.array(port));
  if (routine_.body_can_refuse) arrays.push_back(work.refused);
  if (map.fits_parameters())
    return context.launch_generated(*kernel, launch.blocks, arrays, launch.words);

  const Array words =
      context.send(Array::borrow(launch.words.data(), {map.count()}), DType::kUInt64);
  arrays.push_back(&words);
  context.launch_generated(*kernel, launch.blocks, arrays, std::span(launch.words).first(1));
}

}  // namespace numkiln::expression
