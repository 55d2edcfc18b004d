#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "compute/context.hpp"
#include "twinplane/plot.hpp"

// What the pictures of all tasks share.
namespace twinplane {

struct PlotRequest {
  Context& context;
  const Model& model;
  const Dataset* data;  ///< May be null.
  const PlotOptions& options;
};

/// A plane through a model's scaled features: a point, and two unit directions at right angles. A
/// line is one whose second direction is none.
class ModelSlice {
 public:
  /// It passes through the mean of `data`, or else of the rows that the model holds. With no
  /// `columns` and more features than `dimensions`, it follows the principal components of those
  /// rows, or the first features if there are none. The arguments must outlive this.
  ModelSlice(const PlotRequest& request, int dimensions);

  /// Whether the model has no direction beside these.
  bool is_whole() const { return std::ssize(origin_) <= dimensions_; }
  /// Says which slice this is; empty if it is whole.
  const std::string& description() const { return description_; }
  /// With no range yet.
  PlotAxis axis(int which) const { return axes_[which].shown; }

  /// Where some rows of the data fall in the picture.
  Path project(std::span<const Index> rows) const;
  /// The same for the rows that the model holds: its support vectors, or else its basis.
  Path project_own_rows() const;
  /// Opposite corners of the part that the scaling says the rows filled.
  Path usual_extent() const;

  /// Points × planes. `model` is this slice's, or one with the same scaling.
  Matrix plane_values(const Model& model, std::span<const Point> points) const;
  /// How the first plane of a linear model rises along each axis of the picture.
  Point gradient() const;

 private:
  struct Direction {
    std::vector<double> unit{};
    PlotAxis shown{};
    double centre = 0;  ///< Of the slice, in the picture's units.
    double factor = 1;  ///< Scaled units to one of the picture's.
  };

  void follow_features(std::span<const std::string> columns);
  void follow_components(const Rows& rows);
  Path project_scaled(const Rows& rows) const;
  Point place(double first, double second) const;
  /// `offsets` are from the centre, in scaled units.
  Matrix values_at(const Model& model, std::span<const Point> offsets) const;

  Context& context_;
  const Model& model_;
  const Dataset* data_;
  int dimensions_;
  std::string description_;
  std::vector<double> origin_;
  std::array<Direction, 2> axes_;
};

/// Up to `count` of `rows`, drawn at random and in their order.
std::vector<Index> sample_of(std::vector<Index> rows, Index count);

/// Of a classifier or a one-class model: the regions, and the planes or margins.
void draw_regions(const PlotRequest& request, PlotGeometry& picture);
/// A curve with its tube, or predicted against true values.
void draw_regression(const PlotRequest& request, PlotGeometry& picture);

/// Sets an axis to reach a little past `points`.
void choose_range(std::span<const Point> points, double Point::* coordinate, PlotAxis& axis);
/// Says so, unless all `rows` are drawn.
void caption_sample(Index drawn, Index rows, PlotGeometry& picture);

}  // namespace twinplane
