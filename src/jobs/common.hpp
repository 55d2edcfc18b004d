#pragma once

#include "report/findings.hpp"
#include "twinplane/jobs.hpp"

// What several jobs say in the same way.
namespace twinplane {

inline std::string shown_name(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

/// Passes on notes and warnings.
void tell(Caller& caller, std::span<const std::string> notes,
          std::span<const std::string> warnings = {});
void tell_of_fit(Caller& caller, const Model& model);
/// Warns of the classes past the first `known`, and of those none of whose rows is predicted right.
void warn_of_misses(Caller& caller, const Assessment& assessment, std::size_t known,
                    const Settings& settings);

DataSummary summarize(const DataSource& source, const DataFile& file, Outline outline);

std::string results_for(const Caller& caller, const Findings& findings);

}  // namespace twinplane
