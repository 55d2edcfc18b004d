#include "models/linear/linear_rows.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <optional>
#include <utility>

#include "compute/parallel.hpp"
#include "compute/row_loops.hpp"
#include "models/storage.hpp"
#include "solvers/plane/plan.hpp"

namespace twinplane {
namespace {

// A solver that takes no factors goes over the rows many times, so that the work of finding their
// sparse values, which is half of what `prefers_sparse` counts, is nothing to it.
constexpr double kManyPassesDiscount = 0.5;

/// The input, if it is dense rows that need no encoding.
std::optional<RowsView> plain_input(const ScaledRows& x) {
  return x.preprocessor().encodings.empty() ? adjacent_rows(x.source()) : std::nullopt;
}

/// The input, if it is sparse rows of doubles that need no scaling, and the chosen ones are in good
/// order. The view takes its row starts from `starts`.
std::optional<SparseRows> plain_sparse_input(Context& context, const ScaledRows& x,
                                             std::span<const Index> rows,
                                             Buffer<std::int64_t>& starts) {
  const auto* input = std::get_if<CsrView<double>>(&x.source().layout());
  if (input == nullptr || !x.is_unchanged()) return std::nullopt;
  const std::int32_t* columns = input->columns.visit([]<class T>(const T* indices) {
    return sizeof(T) == 4 ? reinterpret_cast<const std::int32_t*>(indices) : nullptr;
  });
  if (columns == nullptr) return std::nullopt;
  starts.resize(input->rows + 1);
  input->row_starts.visit(
      [&](const auto* given) { std::copy_n(given, starts.size(), starts.begin()); });
  const SparseRows view{input->values, columns, starts.data(), input->rows, input->cols};
  const auto is_in_order = [&](Index row) {
    const Index first = starts[x.source_rows()[row]];
    const Index last = starts[x.source_rows()[row] + 1] - 1;
    if (first < 0 || last >= starts.back() || last < first) return last + 1 == first;
    return row_loops::ascend({columns + first, columns + last + 1}) && columns[first] >= 0 &&
           columns[last] < view.cols;
  };
  std::atomic<bool> all_are = true;
  parallel_chunks(context, std::ssize(rows), 400'000 / values_per_row(view) + 1,
                  [&](Index begin, Index end, int) {
                    if (!std::ranges::all_of(rows.subspan(begin, end - begin), is_in_order))
                      all_are = false;
                  });
  return all_are ? std::optional(view) : std::nullopt;
}

/// The preprocessing as a scaling of the input, unless it would lose digits.
std::optional<RowScaling> scaling_of_input(const ScaledRows& x) {
  if (x.is_unchanged()) return RowScaling{};
  if (!plans_factors(x.cols())) return std::nullopt;
  RowScaling scaling{x.preprocessor().factors, {}};
  for (Index j = 0; j < x.cols(); ++j) {
    scaling.origin.push_back(-x.preprocessor().shifts[j] * scaling.factors[j]);
    if (std::abs(scaling.origin[j]) > 100 || !(std::abs(std::log10(scaling.factors[j])) < 50))
      return std::nullopt;
  }
  return scaling;
}

Matrix sample_of(const ScaledRows& x, std::span<const Index> rows, Index count) {
  std::vector<Index> chosen(count);
  for (Index k = 0; k < count; ++k) chosen[k] = rows[k * std::ssize(rows) / count];
  Matrix sample(count, x.cols());
  x.copy_to(chosen, sample.data(), x.cols());
  return sample;
}

/// Each column's median in a sample, if few enough of the sample's values differ from these.
std::optional<std::vector<double>> common_values(const ScaledRows& x, std::span<const Index> rows,
                                                 double discount) {
  constexpr Index kSample = 33;
  if (!prefers_sparse(x.cols(), 0) || std::ssize(rows) < 30 * kSample) return std::nullopt;
  const Matrix sample = sample_of(x, rows, kSample);
  std::vector<double> medians(x.cols());
  Index others = 0;
  for (Index j = 0; j < x.cols(); ++j) {
    std::array<double, kSample> column{};
    for (Index k = 0; k < kSample; ++k) column[k] = sample(k, j);
    std::ranges::nth_element(column, column.begin() + kSample / 2);
    const Index equal = std::ranges::count(column, column[kSample / 2]);
    medians[j] = 2 * equal > kSample ? column[kSample / 2] : 0;
    others += kSample - std::ranges::count(column, medians[j]);
  }
  if (!prefers_sparse(x.cols(), discount * others / sample.size())) return std::nullopt;
  return medians;
}

/// A value of each column that lies far from 0 for its spread, as times do; empty if none does.
/// Products with such a column lose their digits unless that is taken off first.
std::vector<double> distant_origin(const ScaledRows& x, std::span<const Index> rows) {
  constexpr Index kSample = 5;
  constexpr double kDistant = 1e4;
  if (rows.empty()) return {};
  const Matrix sample = sample_of(x, rows, kSample);
  std::vector<double> origin;
  for (Index j = 0; j < x.cols(); ++j) {
    // A column that is constant in the sample may not be so in all rows.
    double spread = 0.1;
    for (Index k = 1; k < kSample; ++k)
      spread = std::max(spread, std::abs(sample(k, j) - sample(0, j)));
    if (std::abs(sample(0, j)) < kDistant * spread) continue;
    origin.resize(x.cols());
    origin[j] = sample(0, j);
  }
  return origin;
}

SparseMatrix differences_from(Context& context, const ScaledRows& x, std::span<const Index> rows,
                              std::span<const double> origin, double density) {
  context.require_memory(24 * density * rows.size() * x.cols(), "a sparse copy of the rows",
                         "use fewer rows");
  const Index chunk = 131'072 / x.cols() + 1;
  const std::optional<RowsView> input = x.is_unchanged() ? plain_input(x) : std::nullopt;
  std::vector<SparseMatrix> parts((std::ssize(rows) + chunk - 1) / chunk);
  std::vector<SparseMatrix> scratch(context.threads(),
                                    {.width = x.cols(), .columns = {}, .values = {}});
  std::vector<Matrix> blocks(context.threads(), Matrix(input ? 0 : chunk, x.cols(), 0.0));
  parallel_chunks(context, std::ssize(rows), chunk, [&](Index begin, Index end, int worker) {
    const auto own = rows.subspan(begin, end - begin);
    if (!input) x.copy_to(own, blocks[worker].data(), x.cols());
    scratch[worker].row_starts.resize(1);
    row_loops::append_sparse(input.value_or(rows_view(blocks[worker])),
                             input ? pick(x.source_rows(), own) : index_range(0, end - begin),
                             origin.data(), scratch[worker]);
    parts[begin / chunk] = scratch[worker];
  });
  return concatenate(context, std::move(parts), x.cols());
}

}  // namespace

LinearRows::LinearRows(Context& context, const ScaledRows& x, std::span<const Index> rows,
                       double density, bool takes_factors) {
  const std::string_view forced = context.forced("storage");
  const bool is_sparse = forced.empty() ? prefers_sparse(x.cols(), density) : forced == "sparse";
  const auto origin = !forced.empty() || (is_sparse && x.source().is_sparse())
                          ? std::nullopt
                          : common_values(x, rows, takes_factors ? 1 : kManyPassesDiscount);
  if (!origin && !is_sparse) scaling_.origin = distant_origin(x, rows);
  const auto scaling = takes_factors || x.is_unchanged() ? scaling_of_input(x) : std::nullopt;
  std::optional<RowsView> input;
  if (is_sparse) input = plain_sparse_input(context, x, rows, starts_);
  if (!is_sparse && !origin && scaling_.origin.empty() && scaling) input = plain_input(x);
  if (input) {
    view_ = *input;
    scaling_ = *scaling;
    places_ = pick(x.source_rows(), rows);
    return;
  }
  if (origin) {
    copy_ = differences_from(context, x, rows, *origin, std::min(density, 0.25));
    if (std::ranges::count(*origin, 0.0) < x.cols()) scaling_.origin = *origin;
  } else {
    copy_ = x.gather(context, rows, is_sparse);
    for (Index i = 0; i < std::ssize(rows) && !scaling_.origin.empty(); ++i) {
      linalg::add_scaled(-1, scaling_.origin, std::get<Matrix>(copy_).row(i));
    }
  }
  view_ = rows_view(copy_);
  places_ = index_range(0, std::ssize(rows));
}

LinearRows::LinearRows(Matrix rows)
    : copy_(std::move(rows)), view_(rows_view(copy_)), places_(index_range(0, row_count(copy_))) {}

std::vector<std::int32_t> LinearRows::narrow() {
  const SparseRows* x = as_sparse(view_);
  if (x == nullptr || !scaling_.origin.empty()) return {};
  SparseMatrix narrow;
  for (const Index row : places_) {
    narrow.row_starts.push_back(narrow.row_starts.back() + x->row_starts[row + 1] -
                                x->row_starts[row]);
  }
  if (!plans_narrowing(narrow.row_starts.back(), x->cols)) return {};
  narrow.columns.resize(narrow.row_starts.back());
  narrow.values.resize(narrow.row_starts.back());
  for (Index i = 0; i < narrow.rows(); ++i) {
    const Index count = narrow.row_starts[i + 1] - narrow.row_starts[i];
    std::copy_n(x->columns + x->row_starts[places_[i]], count,
                narrow.columns.data() + narrow.row_starts[i]);
    std::copy_n(x->values + x->row_starts[places_[i]], count,
                narrow.values.data() + narrow.row_starts[i]);
  }
  std::vector<std::int32_t> ranks(x->cols);
  for (const std::int32_t column : narrow.columns) ranks[column] = 1;
  const std::vector<Index> used = indices_where(x->cols, [&](Index j) { return ranks[j] != 0; });
  for (std::int32_t k = 0; k < std::ssize(used); ++k) ranks[used[k]] = k;
  for (std::int32_t& column : narrow.columns) column = ranks[column];
  // Empty columns at the end keep the rows with the solvers that suit their true width.
  narrow.width = std::max(std::ssize(used), kLargestSparseOrder + 1);
  places_ = index_range(0, narrow.rows());
  view_ = rows_view(copy_ = std::move(narrow));
  return {used.begin(), used.end()};
}

Options LinearRows::plan() const {
  return {{"storage", as_sparse(view_) != nullptr ? "sparse" : "dense"}, {"precision", "double"}};
}

double LinearRows::bytes(const ScaledRows& x, double density) {
  const double values = static_cast<double>(x.rows()) * x.cols();
  if (prefers_sparse(x.cols(), density)) return 12 * density * values;
  return plain_input(x) && scaling_of_input(x) ? 0 : 8 * values;
}

}  // namespace twinplane
