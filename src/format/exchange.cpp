#include "twinplane/exchange.hpp"

#include <algorithm>
#include <numeric>

#include "data/cell_codes.hpp"
#include "data/row_reader.hpp"
#include "data/used_columns.hpp"
#include "format/body.hpp"
#include "models/model_data.hpp"
#include "models/storage.hpp"
#include "models/support.hpp"

namespace twinplane {
namespace {

Support foreign_support(const ForeignModel& foreign, std::span<const Contest> contests) {
  Support support;
  for (int k = 0; const Index size : foreign.class_sizes) {
    support.classes.insert(support.classes.end(), std::max<Index>(0, size), k++);
  }
  const Index count = std::ssize(support.classes);
  const Index groups = std::ssize(foreign.class_sizes);
  if (foreign.duals.cols() != count || foreign.duals.rows() != std::max<Index>(1, groups - 1) ||
      groups != std::max<Index>(1, std::ssize(foreign.labels.classes))) {
    throw DataError("the dual variables do not fit the support vectors and the classes");
  }
  support.rows = foreign.rows.empty() ? index_range(0, count) : foreign.rows;
  for (const Contest& contest : contests) {
    PlaneDuals& plane = support.planes.emplace_back();
    for (Index at = 0; at < count; ++at) {
      const int own = support.classes[at];
      if (contest.side(own) == 0) continue;
      const int other = own == contest.positive ? contest.negative : contest.positive;
      const double alpha = foreign.duals(groups <= 2 ? 0 : other - (other > own ? 1 : 0), at);
      if (alpha == 0) continue;
      plane.support.push_back(at);
      plane.alphas.push_back(alpha);
    }
  }
  return support;
}

Matrix weights_of(const Support& support, const SparseMatrix& vectors) {
  Matrix weights(std::ssize(support.planes), vectors.width, 0);
  for (Index plane = 0; plane < weights.rows(); ++plane) {
    for (auto alpha = support.planes[plane].alphas.begin();
         const Index row : support.planes[plane].support) {
      for (Index at = vectors.row_starts[row]; at < vectors.row_starts[row + 1]; ++at) {
        weights(plane, vectors.columns[at]) += *alpha * vectors.values[at];
      }
      ++alpha;
    }
  }
  return weights;
}

/// Sparse vectors get the form that predicts fastest. Returns what rows then pass through.
Preprocessor prepare_vectors(Context& context, ForeignModel& foreign, const Support& support) {
  auto* vectors = std::get_if<SparseMatrix>(&foreign.vectors);
  if (vectors == nullptr || foreign.weights.size() > 0 ||
      vectors->rows() != std::ssize(support.rows) || vectors->width != foreign.features ||
      foreign.settings.word("kernel") == "precomputed") {
    return identity_preprocessor(foreign.features);
  }
  const std::vector<Index> all = index_range(0, vectors->rows());
  Preprocessor preprocessor =
      identity_preprocessor(foreign.features, columns_in_use(*vectors, all));
  if (!preprocessor.used.empty())
    *vectors = ScaledRows(*vectors, preprocessor).sparse(context, all);
  // Weights are quicker, unless they are far more than the entries that they are made of.
  constexpr double kMostWeightsAnEntry = 10;
  const double weights = static_cast<double>(support.planes.size()) * vectors->width;
  if (foreign.settings.word("kernel") == "linear" &&
      (vectors->rows() == 0 || weights <= kMostWeightsAnEntry * vectors->values.size())) {
    foreign.weights = weights_of(support, *vectors);
  }
  const double cells = std::max(1.0, static_cast<double>(vectors->rows()) * vectors->width);
  if (!prefers_sparse(vectors->width, vectors->values.size() / cells))
    foreign.vectors = dense_copy(*vectors);
  return preprocessor;
}

}  // namespace

Model import_model(ForeignModel foreign) {
  const Settings& settings = foreign.settings;
  const TaskRow& task = task_row(settings.task());
  const int groups = task.groups_by_class ? static_cast<int>(foreign.labels.classes.size()) : 1;
  const Multiclass multiclass = parse_multiclass(settings.word("multiclass"));
  const std::vector<Contest> contests = list_contests(multiclass, groups);
  if (foreign.bias.size() != contests.size()) throw DataError("there must be one bias a plane");

  Context context;
  Fit fit;
  const bool has_vectors = !foreign.class_sizes.empty();
  if (has_vectors) fit.support = foreign_support(foreign, contests);
  Preprocessor preprocessor = prepare_vectors(context, foreign, fit.support);
  if (foreign.weights.size() > 0 || !has_vectors) {
    fit.planes = make_linear_planes(std::move(foreign.weights), std::move(foreign.bias));
    fit.support.vectors = std::move(foreign.vectors);
  } else {
    fit.planes.kernel = resolve_kernel(settings, {});
    fit.planes.bias = std::move(foreign.bias);
    fit.planes.blocks = make_blocks(context, fit.support, groups);
    if (fit.planes.kernel.row().is_precomputed()) {
      fit.planes.precomputed_columns = fit.support.rows;
    } else {
      fit.planes.basis = std::move(foreign.vectors);
    }
  }
  if (task.groups_by_class) {
    fit.rule = {
        .classes = groups, .multiclass = multiclass, .break_ties = settings.flag("break_ties")};
  }
  fit.report.notes.emplace_back("another library trained this model");

  ModelData model{.settings = settings,
                  .schema = std::move(foreign.schema),
                  .classes = task.groups_by_class ? foreign.labels.classes : task.own_classes,
                  .label_kind = foreign.labels.kind,
                  .class_rows = std::vector<Index>(groups),
                  .trained_classes = std::vector<int>(groups),
                  .preprocessor = std::move(preprocessor),
                  .fit = std::move(fit),
                  .sigmoids = {}};
  std::iota(model.trained_classes.begin(), model.trained_classes.end(), 0);
  if (!foreign.labels.codes.empty()) model.trained_classes = foreign.labels.codes;
  for (const auto& [slope, offset] : foreign.sigmoids) model.sigmoids.push_back({slope, offset});
  model.decides_by_rule = true;
  model_file::validate(model);
  return Model(std::move(model));
}

ModelRecipe recipe_of(const Model& model) {
  const ModelData& data = model.data();
  ModelRecipe recipe{.missing_words = MissingValues(data.schema.missing_values).words(),
                     .single_precision = data.fit.planes.single_precision,
                     .class_costs = data.class_costs,
                     .decides_by_probability = model.is_calibrated() && !data.decides_by_rule};
  // Only sparse rows, which have no text and seldom a gap, are narrowed to the columns in use.
  for (const ColumnEncoding& encoding : data.preprocessor.encodings) {
    if (!data.preprocessor.used.empty()) break;
    EncodedColumn& column = recipe.columns.emplace_back(EncodedColumn{encoding.fill});
    for (const std::int32_t feature : encoding.category_features) {
      column.has_feature.push_back(feature >= 0);
    }
  }
  for (const auto& [absolute, divisor] : data.fit.rule.distances) {
    recipe.distances.emplace_back(absolute, divisor);
  }
  for (const auto& [slope, offset] : data.sigmoids) recipe.sigmoids.emplace_back(slope, offset);
  return recipe;
}

}  // namespace twinplane
