#pragma once

#include <functional>
#include <span>
#include <vector>

#include "twinplane/plot.hpp"

// Curves through values on a square mesh, by marching squares.
namespace twinplane {

/// `size` × `size` nodes from corner to corner of a picture, numbered row after row.
struct Mesh {
  Point low;
  Point high;
  Index size = 0;

  Index nodes() const { return size * size; }
  /// `place` is a column and a row, which need not be whole.
  Point at(Point place) const;
  Path points() const;
};

/// Where the `value` of the nodes crosses `level`, beside the nodes that are `wanted`.
std::vector<Path> level_curves(
    const Mesh& mesh, const std::function<double(Index)>& value, double level,
    const std::function<bool(Index)>& wanted = [](Index) { return true; });

struct Regions {
  BasicMatrix<int> grid;
  std::vector<std::vector<Path>> outlines;  ///< Of each class.
  std::vector<Path> boundary;
};

using Classifier = std::function<std::vector<int>(std::span<const Point>)>;

/// Asks `classify` about the nodes, then about points between those that differ, so that outlines
/// are far smoother than the mesh whatever the rule.
Regions trace_regions(const Mesh& mesh, int classes, const Classifier& classify);

}  // namespace twinplane
