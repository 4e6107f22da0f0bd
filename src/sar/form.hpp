#pragma once

#include "runtime/cost_model.hpp"
#include "runtime/crew.hpp"
#include "runtime/errand.hpp"
#include "sar/arguments.hpp"

namespace numkiln::sar {

/// Forms the image in a row-major array on the worker, whose memory so many such calls share.
void form(const Inputs& inputs, const runtime::Errand& errand, const Array& image, int sharers = 1);

/// The same on the host. Each member takes a run of the pulses, for one band of pixels at a time.
void form(const Inputs& inputs, const runtime::Crew& crew, const Array& image);

/// What a device holds for each pixel, at most.
std::int64_t bytes_of_pixel(const Inputs& inputs, DType image);

/// Its items are the pulses.
runtime::Cost cost_of(const Inputs& inputs, const Shape& image, DType dtype);

/// Adds `part` to `total` in place, and returns that.
Array add_image(const Array& total, const Array& part, void* stream = nullptr);

}  // namespace numkiln::sar
