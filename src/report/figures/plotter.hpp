#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "compute/context.hpp"
#include "twinplane/plot.hpp"

namespace twinplane {

struct PlotRequest {
  Context& context;
  const Model& model;
  const Dataset* data;  ///< May be null.
  const PlotOptions& options;
  PlotGeometry& picture;
};

/// Of a classifier or a one-class model: the regions, and the planes or margins.
void draw_regions(const PlotRequest& request);
/// A curve with its tube, or predicted against true values.
void draw_regression(const PlotRequest& request);

/// What the pictures of all tasks share. Each shows a slice of the model's scaled features: a
/// point, and two unit directions at right angles. A line is one whose second direction is none.
class Plotter : protected PlotRequest {
 public:
  /// Names the picture's axes and its slice, which passes through the mean of the data, or else of
  /// the rows that the model holds. With no columns chosen and more features than `dimensions`, it
  /// follows the principal components of those rows, or the first features if there are none.
  Plotter(const PlotRequest& request, int dimensions);

 protected:
  /// Whether the model has no direction beside these.
  bool is_whole() const { return std::ssize(origin_) <= dimensions_; }
  /// Where some rows of the data fall in the picture.
  Path project(std::span<const Index> rows) const;
  /// Opposite corners of the part that the scaling says the rows filled.
  Path usual_extent() const;
  /// Points × planes, of the model or of one with the same scaling.
  Matrix plane_values(const Model& drawn, std::span<const Point> points) const;
  /// How the first plane of a linear model rises along each axis of the picture.
  Point gradient() const;

  void caption(const std::string& text) const { picture.captions.push_back(text); }
  /// Says so, unless all rows are drawn.
  void caption_sample(Index drawn) const;

  Path own_points;  ///< Of the rows that the model holds: its support vectors, or else its basis.

 private:
  struct Direction {
    std::vector<double> unit{};
    double centre = 0;  ///< Of the slice, in the picture's units.
    double factor = 1;  ///< Scaled units to one of the picture's.
  };

  void follow_features();
  void follow_components(const Rows& rows);
  Path project_scaled(const Rows& rows) const;
  Point place(double first, double second) const;
  /// `offsets` are from the centre, in scaled units.
  Matrix values_at(const Model& drawn, std::span<const Point> offsets) const;

  int dimensions_;
  std::vector<double> origin_;
  std::array<Direction, 2> axes_;
};

/// Up to `count` of `rows`, drawn at random and in their order.
std::vector<Index> sample_of(std::vector<Index> rows, Index count);

/// Sets an axis to reach a little past `points`.
void choose_range(std::span<const Point> points, double Point::* coordinate, PlotAxis& axis);

}  // namespace twinplane
