#pragma once

#include "neighbors/cuda/plan.hpp"

namespace numkiln::neighbors {

/// The plan for a part's queries, with the memory of their lists.
struct PlannedAnswers {
  PlannedAnswers(cuda::Context& context, const PointSet& points, const Request& request)
      : plan(plan_answers(points, request, context.properties())),
        lists(plan.list_bytes > 0 ? context.allocate(DType::kUInt8, {plan.list_bytes}) : Array()),
        answering{request, plan.queries_per_warp, plan.list_capacity,
                  plan.list_bytes > 0 ? lists.mutable_data() : nullptr} {}

  AnswerPlan plan;
  Array lists;
  Answering answering;
};

}  // namespace numkiln::neighbors
