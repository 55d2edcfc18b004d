#include "solvers/plane/gram_form.hpp"

#include <algorithm>
#include <numeric>

#include "solvers/cholesky.hpp"

namespace twinplane {

using linalg::Block;
using linalg::ConstBlock;
using linalg::Op;

GramForm::GramForm(Context& context, const Design& design, const PlaneProblem& problem)
    : context_(context),
      design_(design),
      ridge_(problem.ridge),
      free_bias_(problem.bias == Bias::free),
      near_(std::ssize(problem.near)),
      rows_(problem.near) {
  rows_.insert(rows_.end(), problem.far.begin(), problem.far.end());
  const Index count = std::ssize(rows_);
  context.require_memory(8.0 * count * count, "the rows' products", "use fewer rows");
  all_ = Matrix(count, count);
  design.extend_gram(rows_, 0, all_);
  // The near rows' only part in a free bias is the ridge that they put on it.
  const double bias_square = design.bias_feature() * design.bias_feature();
  for (Index i = 0; i < count && free_bias_; ++i) {
    for (double& product : all_.row(i).first(std::min(i + 1, near_))) product -= bias_square;
  }
  for (Index i = 0; i < near_; ++i) all_(i, i) += ridge_ / problem.near_weights[i];
  for (Index i = near_; i < count; ++i) noise_.push_back(1e-15 * (all_(i, i) / ridge_ + 1));

  const Block factor = Block(all_).part(0, 0, near_, near_);
  const Block cross = Block(all_).part(near_, 0, far(), near_);
  const Block corner = Block(all_).part(near_, near_, far(), far());
  factor_with_retries(context, factor, 0, ridge_);
  linalg::solve_triangular(context, factor, Op::plain, cross);
  linalg::gram(context, cross, Op::plain, corner, -1 / ridge_, 1 / ridge_);
  linalg::symmetrize(corner);
}

Matrix GramForm::take_root() {
  context_.require_memory(8.0 * (all_.size() + far() * far()), "the rows' products",
                          "use fewer rows");
  const Block corner = Block(all_).part(near_, near_, far(), far());
  // Far rows may repeat, or be combinations of one another.
  for (Index i = 0; i < far(); ++i) corner(i, i) += 10 * noise_[i];
  factor_with_retries(context_, corner, 0, 1);
  Matrix root(far(), far(), 0.0);
  for (Index i = 0; i < far(); ++i) std::copy_n(&corner(i, 0), i + 1, &root(i, 0));
  return root;
}

std::vector<double> GramForm::shares_of(std::vector<double> plane) const {
  linalg::solve_triangular(matrix(), Op::transposed, {plane.data(), 1, far()});
  return plane;
}

Matrix GramForm::restore(const Matrix& shares) const {
  Matrix scales(shares.rows(), all_.rows(), 0.0);
  const Block near = Block(scales).col_range(0, near_);
  const Block own = Block(scales).col_range(near_, all_.rows());
  for (Index k = 0; k < own.rows; ++k) linalg::add_scaled(1 / ridge_, shares.row(k), own.row(k));
  linalg::multiply(own, Op::plain, ConstBlock(all_).part(near_, 0, far(), near_), Op::plain, near,
                   -1, 1);
  linalg::solve_triangular(ConstBlock(all_).part(0, 0, near_, near_), Op::transposed, near);
  Matrix planes = design_.combine(rows_, scales);
  for (Index k = 0; k < own.rows && free_bias_; ++k) {
    planes.row(k).back() =
        design_.bias_feature() * std::reduce(own.row(k).begin(), own.row(k).end());
  }
  return planes;
}

}  // namespace twinplane
