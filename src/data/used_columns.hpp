#pragma once

#include <optional>

#include "data/preprocessor.hpp"

namespace twinplane {

/// The columns that `rows` of a sparse `x` use, if they leave most empty; and else none.
std::vector<std::int32_t> columns_in_use(const MatrixView& x, std::span<const Index> rows);

/// Learns the preprocessing from the chosen rows, with one weight for each. Given `pooling`, sparse
/// rows that leave most columns empty get features only for those in use, so that all later work
/// follows the data and not the largest index. Unless `wants_moments`, the summary may lack the
/// means and variances, and have its density from a sample.
Preprocessing learn_from_rows(Context& context, const Dataset& data, std::span<const Index> rows,
                              std::span<const double> weights, std::string_view scale,
                              std::optional<Norm> pooling, bool wants_moments = true);

/// Gives rows over a preprocessor's features the width of its input again.
void spread_over_inputs(const Preprocessor& preprocessor, SparseMatrix& rows);

}  // namespace twinplane
