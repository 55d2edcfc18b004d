#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "data/column_stats.hpp"

namespace twinplane {

/// How one input column becomes features.
struct ColumnEncoding {
  Index first_feature = 0;
  double fill = 0;  ///< What a missing number becomes.
  /// Of a text column: the feature of each category, then of a missing cell; -1 if never seen.
  std::vector<std::int32_t> category_features;
};

enum class Norm : std::uint8_t { euclidean, manhattan };

/// Turns input rows into features: it encodes the columns, then takes (value - shift) · factor.
struct Preprocessor {
  Index inputs = 0;
  bool allows_missing = false;
  std::vector<ColumnEncoding> encodings;  ///< One an input; empty without text or missing values.
  std::vector<double> shifts;             ///< One a feature.
  std::vector<double> factors;
  /// Unless empty, only these ascending inputs are encoded, and then one more: the norm of all the
  /// others, which keeps a new row's distances to the training rows exact.
  std::vector<std::int32_t> used{};
  Norm pooling = Norm::euclidean;

  Index features() const { return std::ssize(shifts); }
};

/// What the training rows look like once preprocessed.
struct FeatureSummary {
  std::vector<double> means;
  std::vector<double> variances;
  double density = 1;       ///< The share of values that are not zero.
  Index empty_columns = 0;  ///< How many more inputs there are than features.
};

struct Preprocessing {
  Preprocessor preprocessor;
  FeatureSummary summary;
};

/// `scale` is a word of the option, or "unshifted", which is as "auto" but changes no sign.
Preprocessing learn_preprocessing(const DataStats& stats, const Schema& schema,
                                  std::string_view scale);

/// A name for each encoded column, be it in use or not, such as "age" or "colour=red".
std::vector<std::string> feature_names(const Preprocessor& preprocessor, const Schema& schema);

/// Leaves the values of rows of this width as they are. `used` is as in `Preprocessor`.
inline Preprocessor identity_preprocessor(Index width, std::vector<std::int32_t> used = {}) {
  const Index features = used.empty() ? width : std::ssize(used) + 1;
  return {width,          false, {}, std::vector(features, 0.0), std::vector(features, 1.0),
          std::move(used)};
}

}  // namespace twinplane
