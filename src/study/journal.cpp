// An experiment's finished folds, as text and as the file that it resumes from.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "platform/output_file.hpp"
#include "study/checksum.hpp"
#include "study/fold.hpp"
#include "twinplane/twinplane.hpp"

namespace twinplane {

static void to_json(nlohmann::json& json, const Value& value) {
  std::visit(
      [&]<class T>(const T& content) {
        if constexpr (!std::is_same_v<T, std::monostate>) json = content;
      },
      value.content());
}

// JSON writes infinity, which an option may be, as null.
static void from_json(const nlohmann::json& json, Value& value) {
  value = json.is_boolean()  ? Value(json.get<bool>())
          : json.is_string() ? Value(json.get<std::string>())
          : json.is_object() ? Value(json.get<PerClass>())
                             : Value(json.is_null() ? INFINITY : json.get<double>());
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, fit, predict, threads, fit_spread, predict_spread)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FoldRecord, tuning, warnings, lacks_points, chosen, point,
                                   scores, fit_warnings, timing, failure)

namespace {

std::string dump(const nlohmann::json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Whether a fold is worth keeping: what failed, perhaps for lack of memory, is not.
bool is_sound(const std::string& text) {
  const FoldRecord record = read_fold(text);
  return record.failure.empty() && !record.lacks_points;
}

/// What tells one search from another.
nlohmann::json identity_of(const SearchSpace& space) {
  nlohmann::json all;
  const auto add = [&](const Settings& settings) {
    all.push_back(settings.method());
    for (const auto& [name, value] : settings.options())
      all.push_back({name, value.to_string(), settings.is_fixed(name)});
  };
  if (const auto* listed = std::get_if<Candidates>(&space)) {
    all.push_back(listed->points);
    std::ranges::for_each(listed->settings, add);
    return all;
  }
  for (const MethodChoice& choice : std::get<0>(space)) {
    add(choice.settings);
    for (const Axis& axis : choice.grid) all.push_back({axis.option, axis.values});
  }
  return all;
}

}  // namespace

std::string to_text(const FoldRecord& record) { return dump(record); }

FoldRecord read_fold(const std::string& text) {
  try {
    auto json = nlohmann::json::parse(text);
    // JSON writes NaN as null.
    for (const char* list : {"tuning", "scores"}) {
      for (auto& score : json.at(list)) score = score.is_null() ? kNoScore : score.get<double>();
    }
    return json.get<FoldRecord>();
  } catch (const nlohmann::json::exception&) {
    return {.failure = "the record of a fold is damaged"};
  }
}

void Experiment::resume(const std::filesystem::path& folder, const StudyData& data,
                        double time_limit, std::string_view identity) {
  const CrossValidation& validation = plan_.validation;
  Checksum key;
  key.add(dump({version(), data.rows_sha256, validation.folds, validation.repeats, validation.seed,
                validation.scoring, validation.split_copies, validation.search, plan_.protocol,
                plan_.inner_folds, plan_.scale, plan_.noise, plan_.rows, time_limit,
                identity_of(space_)}));
  key.add(identity);
  journal_ = folder / kJournalFolder / (key.finish() + ".json");
  try {
    const auto saved = nlohmann::json::parse(std::ifstream(journal_));
    if (saved.at("key") != journal_.stem().string()) return;
    for (std::size_t fold = 0; fold < records_.size(); ++fold) {
      const std::string record = saved.at("folds").at(fold);
      if (is_sound(record)) records_[fold] = record;
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): absent or damaged, so redone.
  }
}

void Experiment::save() const {
  if (journal_.empty() || std::ranges::none_of(records_, is_sound)) return;
  write_file(journal_, dump({{"key", journal_.stem().string()}, {"folds", records_}}));
}

}  // namespace twinplane
