#include "twinplane/study.hpp"

#include <algorithm>

#include "compute/message.hpp"
#include "compute/rows.hpp"

namespace twinplane {
namespace {

/// Appends what `said` finds in each result, after the result's title.
std::vector<std::string> with_results(const Study& study, std::vector<std::string> messages,
                                      const auto& said) {
  for (const StudyPart& part : study.parts) {
    for (const StudyMethod& method : part.methods) {
      for (const Index d : study.usable_data()) {
        for (const std::string& text : said(method.results[d])) {
          if (!text.empty()) messages.push_back(study.title_of(part, method, d) + ": " + text);
        }
      }
    }
  }
  return messages;
}

}  // namespace

Protocol parse_protocol(std::string_view name) {
  const auto* found = std::ranges::find(kProtocolNames, name);
  if (found != kProtocolNames.end()) return static_cast<Protocol>(found - kProtocolNames.begin());
  throw OptionError(fmt::format("the protocol must be nested or best, not '{}'", name));
}

void StudyPlan::check() {
  require_valid(validation);
  validation.scoring = scoring_for(task, validation.scoring);
  if (inner_folds < 2) {
    throw OptionError(fmt::format("the inner folds must be 2 or more, not {}", inner_folds));
  }
  if (!(noise >= 0 && noise <= 1)) {
    throw OptionError(message("{} must be a share from 0 to 1, not {}", option("noise"), noise));
  }
  if (noise > 0 && task != Task::classify) {
    throw OptionError(message("{} flips labels, so it is for classifiers only", option("noise")));
  }
  if (rows < 0 || rows == 1) {
    throw OptionError(message("{} must be 2 or more, not {}", option("rows"), rows));
  }
}

std::vector<Metric> StudyPlan::metrics() const {
  std::vector<Metric> all = routine_metrics(task, validation.scoring);
  for (const Metric metric : {Metric::sensitivity, Metric::specificity}) {
    if (task != Task::regress && metric != validation.scoring) all.push_back(metric);
  }
  return all;
}

const std::vector<double>& Evaluation::of(Metric metric) const {
  static const std::vector<double> kNone;
  const auto found = scores.find(metric);
  return found == scores.end() ? kNone : found->second;
}

double StudyData::imbalance_ratio() const {
  if (class_rows.empty()) return kNoScore;
  const auto [least, most] = std::ranges::minmax(class_rows);
  return static_cast<double>(most) / static_cast<double>(least);
}

void Study::add_data(StudyData one) {
  for (const std::string& note : one.notes) notes.push_back(fmt::format("{}: {}", one.name, note));
  data.push_back(std::move(one));
}

void Study::add_method(std::string name, std::string description) {
  parts.back().methods.push_back(
      {std::move(name), std::move(description), false, std::vector<Evaluation>(data.size())});
}

std::vector<Index> Study::usable_data() const {
  std::vector<Index> usable = index_range(0, std::ssize(data));
  std::erase_if(usable, [&](Index d) { return !data[d].failure.empty(); });
  return usable;
}

std::string Study::title_of(const StudyPart& part, const StudyMethod& method,
                            Index data_set) const {
  return fmt::format("{} on {}{}", method.name, data[data_set].name,
                     by.empty() ? "" : fmt::format(", {} {}", by, part.value));
}

std::vector<std::string> Study::failures() const {
  std::vector<std::string> messages;
  for (const StudyData& one : data) {
    if (!one.failure.empty()) messages.push_back(one.name + " is left out: " + one.failure);
  }
  return with_results(*this, messages,
                      [](const Evaluation& one) { return std::vector{one.failure}; });
}

std::vector<std::string> Study::warnings() const {
  return with_results(*this, {}, [](const Evaluation& one) { return one.warnings; });
}

}  // namespace twinplane
