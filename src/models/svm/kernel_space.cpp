#include "models/svm/kernel_space.hpp"

#include "compute/message.hpp"
#include "compute/row_loops.hpp"

namespace twinplane::svm {
namespace {

// The solver squares and adds such numbers.
constexpr double kLargestMagnitude = 1e140;

}  // namespace

KernelSpace::KernelSpace(Context& context, const DualJob& job, Plan& plan)
    : context_(context),
      job_(job),
      set_(job.set),
      plan_(plan),
      ranks_(set_.rows()),
      shared_memory_(plan.shared_bytes) {
  for (const auto& rows : set_.class_rows) {
    for (Index rank = 0; rank < std::ssize(rows); ++rank) ranks_[rows[rank]] = rank;
  }
  if (plan.keeps_weights)
    features_ = set_.x.gather(context_, index_range(0, set_.rows()), plan.is_sparse);
  if (plan.tries_float) {
    pack_all<float>();
    plan.tries_float = float_resolves(plan.kernel, std::ranges::max(magnitudes_));
  }
  if (!plan.layout) {
    read_precomputed();
  } else if (!plan.tries_float) {
    std::get<Values<float>>(values_) = {};
    pack_all<double>();
  }
  if (plan.cache == Cache::whole) {
    auto& gram = std::get<Values<double>>(values_).gram;
    stored_ = gram->among(index_range(0, set_.rows()));
    gram = make_stored_gram(context_, stored_, index_range(0, set_.rows()));
  }
  if (!plan.kernel.row().decays() && !(std::ranges::max(magnitudes_) < kLargestMagnitude)) {
    throw DataError(message("the kernel values overflow; scale the columns, or lower {} or {}",
                            option("gamma"), option("degree")));
  }
}

double KernelSpace::typical_value(Indices rows) const {
  if (plan_.kernel.row().decays()) return 1;
  double sum = 0;
  for (const Index row : rows) sum += magnitudes_[row];
  return sum / std::ssize(rows);
}

std::vector<double> KernelSpace::weights_of(const Expansion& expansion, double sum) const {
  std::vector<double> weights(column_count(features_));
  // Each value is taken relative to the first row's. `counted` is the Σ β that this was done for.
  std::vector<double> origin(weights.size());
  std::vector<double> counted(weights.size());
  double total = 0;
  std::visit(
      [&](const auto& matrix) {
        for (std::size_t k = 0; k < expansion.rows.size(); ++k) {
          const Index row = expansion.rows[k];
          if (k == 0)
            for_each_stored(matrix, row, [&](Index j, double value) { origin[j] = value; });
          const double beta = expansion.coefficients[k];
          total += beta;
          for_each_stored(matrix, row, [&](Index j, double value) {
            weights[j] += beta * (value - origin[j]);
            counted[j] += beta;
          });
        }
      },
      features_);
  for (std::size_t j = 0; j < weights.size(); ++j)
    weights[j] += (counted[j] - total + sum) * origin[j];
  return weights;
}

std::vector<double> KernelSpace::products(Indices rows, std::span<const double> weights) const {
  std::vector<double> found(rows.size());
  row_loops::products(rows_view(features_), rows, weights.data(), 0, nullptr, found.data());
  return found;
}

void KernelSpace::read_precomputed() {
  const ScaledRows& x = set_.x;
  if (x.source().rows() != x.cols()) {
    throw DataError(message(
        "a precomputed kernel must be a square matrix of numbers, with a column for each row, but "
        "this one has {} rows and {} columns",
        x.source().rows(), x.cols()));
  }
  const bool is_copied = x.source().is_sparse() || !x.is_unchanged();
  if (is_copied)
    stored_ = ScaledRows(x.source(), x.preprocessor()).dense(context_, index_range(0, x.cols()));
  auto& gram = std::get<Values<double>>(values_).gram;
  gram = make_stored_gram(context_, is_copied ? MatrixView(stored_) : x.source(),
                          {x.source_rows().begin(), x.source_rows().end()});
  for (Index row = 0; row < x.rows(); ++row) magnitudes_.push_back(std::abs(gram->diagonal(row)));
}

template <class T>
PackedRows<T> KernelSpace::pack(Indices rows) const {
  PackedRows<T> packed(*plan_.layout);
  packed.assign(context_, std::ssize(rows), [&](Index begin, Index end) {
    return set_.x.gather(context_, rows.subspan(begin, end - begin), plan_.is_sparse);
  });
  return packed;
}

template <class T>
void KernelSpace::pack_all() {
  auto& values = std::get<Values<T>>(values_);
  values.rows = pack<T>(index_range(0, set_.rows()));
  values.gram = make_computed_gram(context_, *values.rows);
  if (plan_.tries_float == std::is_same_v<T, float>) magnitudes_ = values.rows->magnitudes();
  if (!plan_.seeks_copies) return;
  std::vector<Index> firsts = values.rows->first_copies(context_, set_.labels);
  Index copies = 0;
  for (Index row = 0; row < set_.rows(); ++row) copies += static_cast<int>(firsts[row] != row);
  if (copies > kLeastCopyShare * set_.rows()) values.first_copies = std::move(firsts);
}

template <class T>
KernelSpace::Values<T>& KernelSpace::values_in() {
  const std::scoped_lock lock(mutex_);
  auto& values = std::get<Values<T>>(values_);
  if (!values.gram) pack_all<T>();
  return values;
}

std::shared_ptr<BatchMemory> KernelSpace::lend_memory() {
  const std::scoped_lock lock(mutex_);
  if (spare_memories_.empty())
    spare_memories_.emplace_back(new BatchMemory{CacheMemory(plan_.own_bytes)});
  BatchMemory* lent = spare_memories_.back().release();
  spare_memories_.pop_back();
  return {lent, [this](BatchMemory* memory) {
            const std::scoped_lock again(mutex_);
            spare_memories_.emplace_back(memory);
          }};
}

template <class T>
BatchGram<T> KernelSpace::gram_of(const Batch& batch, CacheMemory& memory) {
  memory.clear();
  auto& values = values_in<T>();
  const bool merges = !values.first_copies.empty();
  const auto first_copy = [&firsts = values.first_copies](Index row) {
    return firsts.empty() ? row : firsts[row];
  };
  BatchGram<T> found{values.gram, {}, merges};
  if (merges) found.place_of = first_copy;
  if (plan_.cache == Cache::local || plan_.cache == Cache::whole) return found;

  // The shared cache has room for the precision that was planned, and for no other.
  const bool shares = plan_.batches.size() > 1 && (plan_.cache == Cache::serial ||
                                                   plan_.tries_float == std::is_same_v<T, float>);
  const int all = set_.classes.count();
  const std::vector<int> chosen =
      batch.rows < set_.rows() ? job_.planes[batch.first].groups : std::vector{all};
  RowGroups<T> groups;
  const std::scoped_lock lock(mutex_);
  values.groups.resize(all + 1);
  for (const int k : chosen) {
    auto& group = groups.emplace_back(values.groups[k]);
    if (group) continue;
    group =
        std::make_shared<RowGroup<T>>(*values.gram, shares ? shared_memory_ : memory,
                                      k == all ? index_range(0, set_.rows()) : set_.class_rows[k]);
    if (shares) values.groups[k] = group;
  }
  found.gram = make_cached_gram(*values.gram, memory, groups);
  if (chosen[0] == all) return found;
  found.place_of = [this, first_copy, first = chosen[0]](Index row) {
    return ranks_[first_copy(row)] +
           (set_.labels[row] == first ? 0 : std::ssize(set_.class_rows[first]));
  };
  return found;
}

template BatchGram<float> KernelSpace::gram_of(const Batch&, CacheMemory&);
template BatchGram<double> KernelSpace::gram_of(const Batch&, CacheMemory&);

std::vector<double> KernelSpace::exact_sums(const Expansion& expansion, Indices rows) {
  std::vector<double> sums(rows.size());
  if (expansion.rows.empty()) return sums;
  // A single fit in float needs too few rows to pack them all again.
  if (!plan_.tries_float || job_.steps > 1) {
    values_in<double>().gram->add_products(expansion.rows, expansion.coefficients, rows, sums);
    return sums;
  }
  std::vector<Index> needed = expansion.rows;
  needed.insert(needed.end(), rows.begin(), rows.end());
  const PackedRows<double> packed = pack<double>(needed);
  const Index count = std::ssize(expansion.rows);
  make_computed_gram(context_, packed)
      ->add_products(index_range(0, count), expansion.coefficients,
                     index_range(count, packed.size()), sums);
  return sums;
}

double KernelSpace::float_error(const Expansion& expansion) {
  if (expansion.rows.empty()) return 0;
  const std::vector<Index> rows =
      pick(expansion.rows, FeatureLayout::sample_of(std::ssize(expansion.rows)));
  std::vector<double> errors = exact_sums(expansion, rows);
  for (double& error : errors) error = -error;
  values_in<float>().gram->add_products(expansion.rows, expansion.coefficients, rows, errors);
  const auto [lowest, highest] = std::ranges::minmax(errors);
  return std::max(-lowest, highest);
}

}  // namespace twinplane::svm
