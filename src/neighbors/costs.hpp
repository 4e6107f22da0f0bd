#pragma once

// Fixed estimates behind `method="auto"`, `device="auto"` and the size of parts. They are for
// uniform points, and change only the time that a call takes, never its results.

#include "neighbors/space.hpp"
#include "numkiln/device.hpp"
#include "runtime/cost_model.hpp"

namespace numkiln::neighbors {

struct Workload {
  const Space& space;
  double clouds;
  /// In one cloud.
  double points;
  double queries;
  double k;
  int cores = 1;
};

// How much of its tree a search on the CPU builds.

/// Whether to leave out most points first (see `narrow`).
bool narrowing_pays(const Workload& work);
/// Ranges of so many points are not split.
Int64 finest_range(const Space& space, double points, double queries);

/// The seconds of one core, or of a GPU. `method` is kScan or kTree.
double build_seconds(const Workload& work, NeighborMethod method, DeviceKind kind);
double search_seconds(const Workload& work, NeighborMethod method, DeviceKind kind);

/// `method` itself, unless that is kAuto.
NeighborMethod choose_method(const Workload& work, NeighborMethod method, DeviceKind kind);

/// Whether a scan takes so long that building a tree in vain would add little.
bool tree_is_worth_a_try(const Workload& work, DeviceKind kind);
/// On the CPU, with the tree built, if a query visits so many leaves and nodes.
bool tree_beats_scan(const Workload& work, double visits);

runtime::Estimate estimate(const Workload& work, NeighborMethod method);

}  // namespace numkiln::neighbors
