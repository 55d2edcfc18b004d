#include "models/twin/feature_map.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "compute/parallel.hpp"
#include "compute/random.hpp"
#include "models/twin/plan.hpp"

namespace twinplane {
namespace {

/// The floor for each class, then one row at a time to the class that has the smallest share.
std::vector<Index> landmark_quotas(std::span<const Index> sizes, Index count) {
  constexpr Index kFewestPerClass = 32;
  const Index present = std::ssize(sizes) - std::ranges::count(sizes, 0);
  std::vector<Index> quotas;
  for (const Index size : sizes)
    quotas.push_back(std::min({size, kFewestPerClass, count / present}));
  const auto share = [&](Index k) {
    return sizes[k] > quotas[k] ? (quotas[k] + 0.5) / static_cast<double>(sizes[k]) : 2;
  };
  const std::vector<Index> classes = index_range(0, std::ssize(sizes));
  for (Index given = std::reduce(quotas.begin(), quotas.end()); given < count; ++given)
    ++quotas[std::ranges::min(classes, {}, share)];
  return quotas;
}

}  // namespace

std::vector<std::vector<Index>> choose_landmarks(std::span<const Index> class_sizes, Index count,
                                                 const Settings& settings) {
  const Index rows = std::reduce(class_sizes.begin(), class_sizes.end());
  const std::vector<Index> quotas = landmark_quotas(class_sizes, std::min(count, rows));
  Random random(static_cast<std::uint64_t>(settings.number("seed")));
  std::vector<std::vector<Index>> chosen;
  for (std::size_t k = 0; k < quotas.size(); ++k) {
    // Floyd's sampling, whose memory does not grow with the class.
    std::set<Index> drawn;
    for (Index last = class_sizes[k] - quotas[k]; last < class_sizes[k]; ++last) {
      if (!drawn.insert(random.below(last + 1)).second) drawn.insert(last);
    }
    chosen.emplace_back(drawn.begin(), drawn.end());
  }
  return chosen;
}

FeatureMap::FeatureMap(Context& context, const Kernel& kernel, Rows basis,
                       std::vector<double> weights, bool keeps_metric)
    : size_(row_count(basis)),
      kernel_(kernel),
      basis_(std::move(basis)),
      kernel_values_(std::in_place, context, kernel, basis_) {
  if (std::ranges::count(weights, 1) < size_) scales_ = roots_of(std::move(weights));
  if (!keeps_metric) return;
  // It keeps G positive: far above its rounding, and far below any ridge that can be resolved.
  constexpr double kTrace = 1e-10;
  metric_ = Matrix(size_, size_);
  write_metric(context, metric_);
  for (Index j = 0; j < size_; ++j) metric_(j, j) *= 1 + kTrace;
}

Penalty FeatureMap::penalty(const Settings& settings) const {
  return {has_kernel_ridge(settings), metric_.size() > 0 ? &metric_ : nullptr};
}

void FeatureMap::compute(Context& context, const ScaledRows& x, std::span<const Index> rows,
                         linalg::Block out) const {
  if (kernel_values_) {
    kernel_values_->compute(context, gather(context, x, rows), out);
    return to_coefficients(out);
  }
  parallel_chunks(context, out.rows, (1 << 16) / size_ + 1, [&](Index begin, Index end, int) {
    x.copy_to(rows.subspan(begin, end - begin), &out(begin, 0), out.stride);
  });
}

void FeatureMap::to_coefficients(linalg::Block weights) const {
  for (Index i = 0; i < weights.rows && !scales_.empty(); ++i)
    std::ranges::transform(weights.row(i), scales_, weights.row(i).begin(), std::multiplies());
}

void FeatureMap::scale_both_ways(linalg::Block matrix, bool is_whole) const {
  for (Index i = 0; i < std::ssize(scales_); ++i) {
    for (Index j = 0; j < (is_whole ? size_ : i + 1); ++j) matrix(i, j) *= scales_[i] * scales_[j];
  }
}

void FeatureMap::write_metric(Context& context, linalg::Block out) const {
  kernel_values_->compute(context, basis_, out);
  scale_both_ways(out, true);
}

void FeatureMap::apply_metric(Context& context, linalg::Block weights) const {
  if (is_linear()) return;
  Matrix metric(size_, size_);
  write_metric(context, metric);
  Matrix given(weights.rows, size_);
  for (Index i = 0; i < weights.rows; ++i) std::ranges::copy(weights.row(i), &given(i, 0));
  linalg::multiply(context, given, linalg::Op::plain, metric, linalg::Op::plain, weights);
}

Moments FeatureMap::moments_on_device(Context& context, const ScaledRows& x,
                                      std::span<const Index> rows,
                                      std::span<const double> weights) const {
  Moments moments{std::reduce(weights.begin(), weights.end()),
                  std::vector<double>(size_),
                  Matrix(size_, size_),
                  {}};
  const auto read = [&](Index begin, Index end) {
    return gather(context, x, rows.subspan(begin, end - begin));
  };
  kernel_values_->sum_on_device(context, read, weights, moments.mean, moments.scatter);
  to_coefficients({moments.mean.data(), 1, size_});
  scale_both_ways(moments.scatter, false);
  return moments;
}

void FeatureMap::add_moments(Context& context, const ScaledRows& x, std::span<const double> weights,
                             std::span<const std::vector<Index>> groups, std::span<Moments> moments,
                             const SolveOptions& options) const {
  const auto device_rows = [&](Index rows) {
    return is_linear() ? 0 : kernel_values_->device_rows(context, rows);
  };
  Index total = 0;
  for (const std::vector<Index>& rows : groups) total += std::ssize(rows);
  // Short rows stay in the cache; long ones must be many enough for fast matrix products.
  const Index block_rows = std::clamp<Index>((1 << 15) / size_, 512, 2048);
  // Threads share a large matrix tile by tile; small ones are summed in pieces, side by side.
  constexpr Index kPieces = 16;
  const bool in_pieces = size_ <= 512 && total * size_ > (1 << 16) && device_rows(total) == 0;
  const Index piece_rows = in_pieces ? std::max(total / kPieces + 1, 2 * block_rows) : total;
  struct Piece {
    std::size_t group;
    std::span<const Index> rows;
    Moments moments;
  };
  std::vector<Piece> pieces;
  for (std::size_t g = 0; g < groups.size(); ++g) {
    // The first piece goes on from what the group has, and so needs no matrix of its own.
    for (std::span<const Index> left = groups[g]; !left.empty();) {
      const Index size = std::min(piece_rows, std::ssize(left));
      pieces.push_back({g, left.first(size), std::exchange(moments[g], {})});
      left = left.subspan(size);
    }
  }

  Stage stage(context, "summing moments", static_cast<double>(total));
  std::vector<Buffer<double>> scratch(context.threads());
  const auto sum = [&](Index at, int worker) {
    Piece& piece = pieces[at];
    const Index tall = device_rows(std::ssize(piece.rows));
    for (std::span<const Index> left = piece.rows; !left.empty();) {
      const auto rows = left.first(std::min(tall > 0 ? tall : block_rows, std::ssize(left)));
      if (tall > 0) {
        piece.moments.merge(moments_on_device(context, x, rows, pick(weights, rows)));
      } else {
        scratch[worker].resize(rows.size() * size_);
        const linalg::Block block(scratch[worker].data(), std::ssize(rows), size_);
        compute(context, x, rows, block);
        piece.moments.add(context, block, pick(weights, rows));
      }
      stage.advance(static_cast<double>(rows.size()));
      left = left.subspan(options.is_overdue(context) ? left.size() : rows.size());
    }
  };
  parallel_for(context, std::ssize(pieces), sum, in_pieces ? 0 : 1);
  for (Piece& piece : pieces) moments[piece.group].merge(std::move(piece.moments));
}

std::vector<Moments> FeatureMap::measure(Context& context, const TrainingSet& set,
                                         std::vector<std::vector<Index>> groups,
                                         const SolveOptions& options) const {
  std::vector<Moments> moments(groups.size());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    if (!keeps_rows(std::ssize(groups), std::ssize(groups[g]), size_)) continue;
    const std::vector<Index> rows = std::exchange(groups[g], {});
    Matrix features(std::ssize(rows), size_);
    compute(context, set.x, rows, features);
    moments[g] = Moments::keeping_rows(std::move(features), pick(set.sample_weights, rows));
  }
  add_moments(context, set.x, set.sample_weights, groups, moments, options);
  return moments;
}

}  // namespace twinplane
