#pragma once

#include <functional>
#include <string>
#include <vector>

#include "numkiln/numkiln.hpp"

namespace numkiln::testing {

/// A call on host arrays that is large enough for several threads.
struct Job {
  std::string name;
  std::function<Array()> run;
};

/// One for each kind of kernel and of file.
std::vector<Job> every_job(Device device);

std::vector<Array> results_of(const std::vector<Job>& jobs);

}  // namespace numkiln::testing
