#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compute/context.hpp"
#include "twinplane/selection.hpp"

namespace twinplane {

/// The loop of `evaluate`, inside a call that has a context and has checked the data. It scores
/// nothing, but calls `request.tested` once for each candidate and split, for kept failures too.
/// The first candidates start first.
void fit_and_predict(Context& context, const Dataset& data, const Candidates& candidates,
                     std::span<const Split> splits, const ScoreRequest& request);

/// Candidates that can share their work.
struct CandidateGroup {
  std::vector<Index> positions{};
  std::vector<Settings> settings{};
};

/// Those of a group differ only in the options that `varied` gives for the first of them.
std::vector<CandidateGroup> group_candidates(
    std::span<const Settings> candidates,
    const std::function<std::vector<std::string_view>(const Settings&)>& varied);

/// Just that one of the candidates.
Candidates only(const Candidates& candidates, Index chosen);

}  // namespace twinplane
