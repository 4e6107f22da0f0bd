#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/function_ref.hpp"
#include "numkiln/execution.hpp"
#include "runtime/context.hpp"
#include "runtime/job.hpp"

namespace numkiln::runtime {

/// Runs a job where `execution` says, and returns its outputs on the device of its inputs.
/// Whatever has to move or change type does so in parts of bounded size.
std::vector<Array> run(const Job& job, const Execution& execution);

// The steps that an Errand shares with it. `name` is the public function.

void require_one_device(std::string_view name, std::string_view first_name, const Array& first,
                        std::string_view second_name, const Array& second);

/// Both throw if several devices are listed.
Device one_device(std::string_view name, const DeviceChoice& choice, Device otherwise);
/// `prefers_gpu` is asked only for "auto" with inputs on the host.
Device choose_device(std::string_view name, const DeviceChoice& choice, Device home,
                     FunctionRef<bool()> prefers_gpu);

[[noreturn]] void refuse_device(std::string_view name, Device device);

/// A context for work away from `home`, which follows what is queued on the caller's stream.
std::unique_ptr<Context> open_remote_context(Device device, Device home, void* stream);

}  // namespace numkiln::runtime
