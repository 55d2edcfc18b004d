#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/labels.hpp"
#include "models/model_data.hpp"
#include "models/train.hpp"
#include "report/figures/contours.hpp"
#include "report/figures/plotter.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

constexpr Index kLeastOfAClass = 30;
constexpr Index kMostMeasuredVectors = 12;
constexpr Index kMostTwinPlanes = 12;
constexpr Index kMostUnitLines = 6;
constexpr Index kMostMarginPlanes = 45;
constexpr Index kMostEpochLines = 6;

class RegionPlotter : public Plotter {
 public:
  using Plotter::Plotter;

  void draw() {
    for (const std::string& label : model.classes()) picture.classes.push_back({label});
    if (!is_whole() && (data != nullptr || !own_points.empty())) {
      caption("Points are projected onto the slice, so one may fall outside its predicted class.");
    }
    if (data != nullptr) add_points(is_novelty() ? predicted_labels() : data->labels);
    add_support_vectors();
    choose_axes();
    add_regions();
    if (is_novelty()) return;
    if (model.settings().family() == Family::perceptron) {
      picture.perceptrons = model.report().problems;
      rule_.classes == 2 ? add_epoch_lines() : add_planes();
    } else {
      rule_.is_twin() ? add_planes() : add_margins();
    }
  }

 private:
  bool is_novelty() const { return model.task() == Task::novelty; }

  Labels predicted_labels() {
    caption("Rows are marked as the model predicts them.");
    return {model.classes(), LabelKind::text, evaluate(context, model, data->x).classes};
  }

  PlotClass& class_named(const std::string& label) {
    if (const auto known = match_class(model.classes(), label)) return picture.classes[*known];
    return picture.classes.emplace_back(label);
  }

  void add_points(const Labels& labels) {
    const Index rows = data->x.rows();
    std::vector<std::vector<Index>> members(labels.codes.empty() ? 1 : labels.classes.size());
    for (Index row = 0; row < rows; ++row) {
      members[labels.codes.empty() ? 0 : labels.codes[row]].push_back(row);
    }
    const Index least = std::min(kLeastOfAClass, options.max_points / std::ssize(members) + 1);
    Index drawn = 0;
    for (std::size_t k = 0; k < members.size(); ++k) {
      const Index count = std::max(least, std::ssize(members[k]) * options.max_points / rows);
      const Path points = project(sample_of(members[k], count));
      Path& own = class_named(labels.codes.empty() ? "unlabelled" : labels.classes[k]).points;
      own.insert(own.end(), points.begin(), points.end());
      drawn += std::ssize(points);
    }
    shows_every_row_ = drawn == rows;
    caption_sample(drawn);
  }

  /// Whether the data has as many rows of each class as the model learnt from, and the support
  /// vectors' classes in their rows.
  bool has_training_rows() const {
    if (data == nullptr || data->labels.classes != model.classes()) return false;
    std::vector<Index> class_rows(model.classes().size());
    for (const int code : data->labels.codes) ++class_rows[code];
    const Support& support = model.support();
    return class_rows == model.class_rows() &&
           std::ranges::equal(support.rows, support.classes, [&](Index row, int k) {
             return row < data->x.rows() && data->labels.codes[row] == model.trained_classes()[k];
           });
  }

  /// A twin may know only the numbers of its support vectors, which then come from the data.
  void add_support_vectors() {
    const Support& support = model.support();
    const Index count = std::ssize(support.rows);
    if (count == 0) return;
    const bool holds_them = row_count(model.support_vectors()) == count;
    if (!holds_them && !has_training_rows()) return;
    const Path points = holds_them ? own_points : project(support.rows);
    const Index most = shows_every_row_ ? options.max_points : options.max_points / 5 + 1;
    for (const Index i : sample_of(index_range(0, count), most)) {
      picture.support.push_back({points[i]});
      if (shows_every_row_ || is_novelty()) continue;
      picture.classes[model.trained_classes()[support.classes[i]]].points.push_back(points[i]);
    }
    if (count > most)
      caption(fmt::format("Marked: {} of the {}.", most, counted(count, "support vector")));
  }

  /// The points that the axes must reach.
  Path extent() const {
    Path points;
    for (const PlotClass& one : picture.classes) {
      points.insert(points.end(), one.points.begin(), one.points.end());
    }
    for (const SupportMark& mark : picture.support) points.push_back(mark.at);
    if (!points.empty()) return points;
    if (!own_points.empty()) return own_points;
    if (model.settings().word("scale") != "none") return usual_extent();
    // Of unscaled rows, all that is known is that they lie about the planes.
    const auto [x, y] = foot_of({0, 0}).value_or(Point());
    const double reach = std::max(1.0, std::hypot(x, y));
    return {{x - reach, y - reach}, {x + reach, y + reach}};
  }

  void choose_axes() {
    PlotAxis& x = picture.x;
    PlotAxis& y = picture.y;
    const Path points = extent();
    choose_range(points, &Point::x, x);
    choose_range(points, &Point::y, y);
    const auto [narrow, wide] = std::minmax({x.high - x.low, y.high - y.low});
    picture.equal_scales = model.data().preprocessor.features() == 2 && wide < 1.6 * narrow;
    if (!picture.equal_scales) return;
    for (PlotAxis* axis : {&x, &y}) {
      axis->low = std::midpoint(axis->low, axis->high) - wide / 2;
      axis->high = axis->low + wide;
    }
  }

  void add_regions() {
    // Each node costs a kernel value for every basis row, which takes longer with many features.
    const double cost =
        (model.basis_size() + 1.0) * (1 + model.data().preprocessor.features() / 50.0);
    mesh_ = {{picture.x.low, picture.y.low},
             {picture.x.high, picture.y.high},
             std::clamp<Index>(std::lround(std::sqrt(5e8 / cost)), 41, 161)};
    const Head head = head_of(model.data());
    const auto classes = static_cast<int>(model.classes().size());
    Regions regions = trace_regions(mesh_, classes, [&](std::span<const Point> points) {
      // Many classes have very many planes, so few points' values are held at once.
      const std::size_t block = (1 << 22) / model.data().fit.planes.count() + 1;
      std::vector<int> found;
      for (std::size_t first = 0; first < points.size(); first += block) {
        const auto some = points.subspan(first, std::min(block, points.size() - first));
        std::ranges::copy(head.answer(plane_values(model, some)).classes,
                          std::back_inserter(found));
      }
      return found;
    });
    picture.grid = std::move(regions.grid);
    for (int k = 0; k < classes; ++k) picture.classes[k].region = std::move(regions.outlines[k]);
    add_curve({CurveRole::boundary, -1, std::move(regions.boundary), "boundary"});
  }

  void add_curve(Curve curve) {
    if (!curve.paths.empty()) picture.curves.push_back(std::move(curve));
  }

  Index planes() const { return model.data().fit.planes.count() / rule_.directions; }

  void add_planes() {
    if (planes() > kMostTwinPlanes)
      return caption(fmt::format("The {} planes are too many to draw.", planes()));
    const Matrix values = plane_values(model, mesh_.points());
    const auto pairs = class_pairs(rule_.classes);
    const bool stays_home = rule_.is_pairwise() && rule_.classes > 2;
    // Far rows pay a hinge only on the near side of this line, so the support vectors lie by it.
    const bool has_unit_lines = planes() <= kMostUnitLines && !model.support().rows.empty();
    for (Index plane = 0; plane < planes(); ++plane) {
      const auto [first, second] = pairs[rule_.is_pairwise() ? plane / 2 : 0];
      const Index own = !rule_.is_pairwise() ? plane : plane % 2 == 0 ? first : second;
      const int owner = model.trained_classes()[own];
      const std::string& label = picture.classes[owner].label;
      const auto curve = [&](double level, int region) {
        return level_curves(
            mesh_, [&](Index node) { return values(node, plane * rule_.directions); }, level,
            [&](Index node) { return !stays_home || picture.grid.data()[node] == region; });
      };
      add_curve({CurveRole::plane, owner, curve(0, owner), "plane of " + label});
      if (!has_unit_lines) continue;
      const Settings& settings = model.settings();
      const double target =
          settings.has("energy") ? settings.number("energy", label, model.classes()) : 1;
      const int rival = model.trained_classes()[plane % 2 == 0 ? second : first];
      add_curve({CurveRole::margin, owner, curve(target, rival), "unit line of " + label});
    }
    if (std::ranges::count(picture.curves, CurveRole::plane, &Curve::role) == 0) {
      caption("No plane passes through the picture.");
    } else if (stays_home) {
      caption(fmt::format("A class has a plane for each rival, drawn in its own region{}.",
                          has_unit_lines ? ", and its unit line in the rival's" : ""));
    } else if (rule_.multiclass == Multiclass::avo) {
      caption("A class's plane lies near the other classes, and far from it.");
    }
  }

  /// A model keeps only its last line, so the first epochs are run again. They are drawn if they go
  /// as they went in training.
  void add_epoch_lines() {
    if (!has_training_rows() || !shows_every_row_ || picture.perceptrons.empty()) return;
    const std::vector<Epoch>& history = picture.perceptrons.front().history;
    const Index lines = std::min(kMostEpochLines, std::ssize(history) - 1);
    for (Index line = 0; line < lines; ++line) {
      // Early epochs move the line most.
      const double spaced = std::pow(std::ssize(history), 1.0 * line / lines);
      const Index epochs = std::max<Index>(line + 1, std::lround(spaced));
      const Model early = train(context, *data, index_range(0, data->x.rows()),
                                model.settings().with("max_iter", epochs).with("keep", "last"));
      const std::vector<Epoch>& again = early.report().problems.front().history;
      if (std::ssize(again) != epochs || again.back().updates != history[epochs - 1].updates ||
          early.data().preprocessor.factors != model.data().preprocessor.factors) {
        return;
      }
      const Matrix values = plane_values(early, mesh_.points());
      add_curve({CurveRole::epoch, -1,
                 level_curves(
                     mesh_, [&](Index node) { return values(node, 0); }, 0),
                 fmt::format("after epoch {}", epochs), (line + 1.0) / lines});
    }
  }

  /// A class's margin is where the least of its planes, each signed for it, reaches 1.
  void add_margins() {
    if (planes() > kMostMarginPlanes)
      return caption(fmt::format("The {} planes' margins are too many to draw.", planes()));
    const Matrix values = plane_values(model, mesh_.points());
    const std::vector<Contest> contests = list_contests(rule_.multiclass, rule_.classes);
    for (int k = 0; k < rule_.classes; ++k) {
      const auto least = [&](Index node) {
        double value = HUGE_VAL;
        for (Index plane = 0; plane < std::ssize(contests); ++plane) {
          if (contests[plane].positive == k) value = std::min(value, values(node, plane));
          if (contests[plane].negative == k) value = std::min(value, -values(node, plane));
        }
        return value;
      };
      add_curve({CurveRole::margin, -1, level_curves(mesh_, least, 1), "margin"});
    }
    if (!model.support().margins.empty()) measure_margin();
  }

  /// The nearest point on the first plane of a linear model, unless that is flat in the picture.
  std::optional<Point> foot_of(Point point) const {
    const Point w = gradient();
    const double step = plane_values(model, {&point, 1})(0, 0) / (w.x * w.x + w.y * w.y);
    if (!std::isfinite(step)) return std::nullopt;
    return Point{point.x - step * w.x, point.y - step * w.y};
  }

  void measure_margin() {
    const bool is_linear = model.data().fit.planes.kernel.row().is_linear();
    const auto [least, most] = std::ranges::minmax(model.support().margins);
    if (!is_linear || !is_whole() || rule_.classes > 2) {
      caption(fmt::format("{}, in the {}.",
                          rule_.classes > 2
                              ? fmt::format("The margins are {:.3g} to {:.3g} wide", least, most)
                              : fmt::format("The margin is {:.3g} wide", least),
                          is_linear ? "units that the model was fitted in" : "kernel's space"));
      return;
    }
    const double half = 1 / std::hypot(gradient().x, gradient().y);
    caption(fmt::format(
        "The margin is {:.4g} wide: a support vector on it lies {:.4g} from the boundary.",
        2 * half, half));
    if (std::ssize(picture.support) > kMostMeasuredVectors) return;
    for (SupportMark& mark : picture.support) {
      mark.foot = foot_of(mark.at);
      if (mark.foot) mark.distance = std::hypot(mark.at.x - mark.foot->x, mark.at.y - mark.foot->y);
    }
  }

  const Rule& rule_ = model.data().fit.rule;
  Mesh mesh_;
  bool shows_every_row_ = false;
};

}  // namespace

void draw_regions(const PlotRequest& request) { RegionPlotter(request, 2).draw(); }

}  // namespace twinplane
