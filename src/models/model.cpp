#include <fmt/core.h>

#include <algorithm>
#include <mutex>
#include <optional>

#include "compute/parallel.hpp"
#include "data/align.hpp"
#include "data/row_reader.hpp"
#include "models/model_data.hpp"
#include "models/predictor.hpp"
#include "twinplane/error.hpp"
#include "twinplane/text.hpp"

namespace twinplane {

struct Model::Shared {
  explicit Shared(ModelData model) : data(std::move(model)) {}

  const ModelData data;
  const PreparedPreprocessor prepared{data.preprocessor};
  std::mutex mutex;
  std::optional<Predictor> predictor;  // Packed on first use.
};

namespace {

/// Calls `take(first row, plane values)` for blocks of rows, small enough to stay in the cache.
void for_each_block(Context& context, const Model& model, const MatrixView& x,
                    std::vector<Index> chosen,
                    const std::function<void(Index, const Matrix&)>& take) {
  const ModelData& data = model.data();
  if (x.cols() != data.preprocessor.inputs) {
    throw DataError(fmt::format("the rows have {} features, but the model was trained on {}",
                                x.cols(), data.preprocessor.inputs));
  }
  const Planes& planes = data.fit.planes;
  const bool is_linear = planes.are_weights();
  const Index values = is_linear ? 4 * (planes.count() + stored_values_per_row(x)) : planes.count();
  const Index block =
      std::clamp<Index>((1 << 18) / std::max<Index>(1, values), 24, is_linear ? 2048 : 384);
  const Predictor& predictor = model.predictor();
  const ScaledRows rows(x, std::move(chosen), model.prepared_preprocessor());
  Stage stage(context, "predicting", static_cast<double>(rows.rows()));
  parallel_chunks(context, rows.rows(), predictor.block_rows(context, rows.rows(), block),
                  [&](Index begin, Index end, int) {
                    // Whoever chooses some of the rows has checked them all.
                    if (rows.rows() == x.rows())
                      require_finite(x, begin, end, data.preprocessor.allows_missing);
                    take(begin, predictor.plane_values(context, rows, index_range(begin, end)));
                    stage.advance(static_cast<double>(end - begin));
                  });
}

}  // namespace

Head head_of(const ModelData& model) {
  return {model.settings.task(), model.fit.rule,
          model.trained_classes, static_cast<int>(model.classes.size()),
          model.target,          model.sigmoids,
          model.class_costs,     model.decides_by_rule};
}

Prediction evaluate(Context& context, const Model& model, const MatrixView& x) {
  return evaluate(context, model, x, index_range(0, x.rows()));
}

Prediction evaluate(Context& context, const Model& model, const MatrixView& x,
                    std::vector<Index> rows) {
  const Head head = head_of(model.data());
  const Index count = std::ssize(rows);
  context.require_memory(8.0 * count * head.classes, "the table of scores",
                         "predict fewer rows at a time");
  Prediction whole = head.blank(count);
  for_each_block(context, model, x, std::move(rows), [&](Index first, const Matrix& values) {
    paste(head.answer(values), first, whole);
  });
  return whole;
}

Model::Model(ModelData data) : shared_(std::make_shared<Shared>(std::move(data))) {}

const Predictor& Model::predictor() const {
  const std::scoped_lock lock(shared_->mutex);
  if (!shared_->predictor) {
    Context context;
    shared_->predictor.emplace(context, data().fit.planes);
  }
  return *shared_->predictor;
}

std::shared_ptr<const PreparedPreprocessor> Model::prepared_preprocessor() const {
  return {shared_, &shared_->prepared};
}

std::vector<std::string> Model::predict(const MatrixView& x, const RunOptions& run) const {
  std::vector<std::string> labels;
  labels.reserve(x.rows());
  const Prediction prediction = evaluate(x, run);
  for (const int position : prediction.classes) labels.push_back(classes()[position]);
  for (const double value : prediction.values) labels.push_back(format_number(value));
  return labels;
}

std::vector<std::string> Model::predict(const Dataset& data, const RunOptions& run) const {
  return predict(align(data, schema(), features()).x, run);
}

Prediction Model::evaluate(const MatrixView& x, const RunOptions& run) const {
  Context context(run);
  return twinplane::evaluate(context, *this, x);
}

Matrix Model::plane_values(const MatrixView& x, const RunOptions& run) const {
  Context context(run);
  const Index planes = data().fit.planes.count();
  context.require_memory(8.0 * x.rows() * planes, "the table of plane values",
                         "ask for fewer rows at a time");
  Matrix values(x.rows(), planes);
  const TargetScale target = data().target;
  for_each_block(
      context, *this, x, index_range(0, x.rows()), [&](Index first, const Matrix& block) {
        std::transform(block.data(), block.data() + block.size(), values.row(first).data(),
                       [&](double value) { return target.shift + target.unit * value; });
      });
  return values;
}

Prediction Model::answer(const Matrix& plane_values) const {
  if (plane_values.cols() != data().fit.planes.count()) {
    throw DataError(fmt::format("there are values of {} planes, but the model has {}",
                                plane_values.cols(), data().fit.planes.count()));
  }
  Head head = head_of(data());
  head.target = {};
  return head.answer(plane_values);
}

const ModelData& Model::data() const { return shared_->data; }
const std::vector<std::string>& Model::classes() const { return data().classes; }
Index Model::features() const { return data().preprocessor.inputs; }
const Schema& Model::schema() const { return data().schema; }
const Settings& Model::settings() const { return data().settings; }
const Report& Model::report() const { return data().fit.report; }
LabelKind Model::label_kind() const { return data().label_kind; }
const std::vector<Index>& Model::class_rows() const { return data().class_rows; }
const std::vector<int>& Model::trained_classes() const { return data().trained_classes; }
const Support& Model::support() const { return data().fit.support; }
Index Model::basis_size() const { return row_count(data().fit.planes.basis); }
double Model::target_unit() const { return data().target.unit; }
bool Model::is_calibrated() const { return !data().sigmoids.empty(); }

}  // namespace twinplane
