#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "compute/parallel.hpp"

namespace twinplane {

struct LineDerivatives {
  double first = 0;  ///< Less its value at step 0.
  double second = 0;

  LineDerivatives operator+(const LineDerivatives& other) const {
    return {first + other.first, second + other.second};
  }
};

/// The sum of `of_rows(begin, end)` over chunks of the rows, which is the same on any threads.
LineDerivatives sum_chunks(Context& context, Index rows, Index chunk, const auto& of_rows) {
  if (rows <= chunk) return of_rows(0, rows);
  std::vector<LineDerivatives> parts(rows / chunk + 1);
  parallel_chunks(context, rows, chunk,
                  [&](Index begin, Index end, int) { parts[begin / chunk] = of_rows(begin, end); });
  return std::accumulate(parts.begin(), parts.end(), LineDerivatives());
}

/// The step to the minimum of a convex function along a line, by Newton's method on its derivative,
/// kept inside a bracket. `slope` is the derivative at 0, `curvature` that of a quadratic term, and
/// `of_rows(step)` gives the `LineDerivatives` of the rest. `longest` is 1 or infinite.
double search_line(double slope, double curvature, double longest, const auto& of_rows) {
  double low = 0;
  double high = INFINITY;
  double step = 1;
  for (int trial = 0; trial < 100; ++trial) {
    const auto [first, second] =
        of_rows(step) + LineDerivatives{slope + step * curvature, curvature};
    if (std::abs(first) <= 0.02 * -slope || (first < 0 && step >= longest)) return step;
    (first < 0 ? low : high) = step;
    if (high - low <= 1e-12 * low) break;
    step -= first / second;
    if (step > low && step < high) continue;
    step = std::isinf(high) ? 4 * low : low > 0 ? std::sqrt(low * high) : high / 8;
  }
  return low;
}

}  // namespace twinplane
