#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace broadhead {

// An operator's line is its name, and then its detail.
std::string operator_name(const Plan& plan);
std::string operator_detail(const Plan& plan);
// As "[a, (b + 1)]".
std::string list_text(const Exprs& exprs);

// The places where this one operator applies a Python function.
std::vector<std::shared_ptr<UdfSite>> sites_of(const Plan& plan);
// Each place where the plan applies a Python function, once, inputs first. The optimiser keeps
// the sites that it does not prune, so those of a DataFrame's plan hold the counts of its runs.
std::vector<std::shared_ptr<UdfSite>> udf_sites(const PlanPtr& plan);

}  // namespace broadhead
