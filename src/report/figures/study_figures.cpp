#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "compute/rows.hpp"
#include "report/figures/canvas.hpp"
#include "report/figures/plotter.hpp"
#include "report/study_report.hpp"
#include "report/text/text_report.hpp"
#include "selection/metrics.hpp"
#include "twinplane/text.hpp"

namespace twinplane {
namespace {

using namespace figure;

constexpr double kMapSide = 272;
constexpr int kMostMapTicks = 9;
constexpr std::size_t kMostMapCells = 10'000;
constexpr double kWidestName = 400;

void draw_title(Canvas& canvas, std::string_view title) {
  canvas.text({0, -16}, shorten(title, kWidestName, 13), {.size = 13, .bold = true});
}

/// What a metric's scores are multiplied by to be shown.
double shown_unit(Metric metric) { return metric_row(metric).is_share ? 100 : 1; }

struct Chart {
  std::string name;
  std::string title;
  std::string subject;
  PlotAxis x;
  PlotAxis y;
  Scales scales;
  std::vector<Series> methods{};
};

void add_chart(Chart chart, Figures& figures) {
  Path all;
  for (const Series& one : chart.methods)
    all.insert(all.end(), one.points.begin(), one.points.end());
  if (all.empty()) return;
  // Equal scores still get a narrow range.
  all.push_back({all[0].x, all[0].y - 0.01 * std::abs(all[0].y)});
  choose_range(all, &Point::x, chart.x);
  choose_range(all, &Point::y, chart.y);
  Canvas canvas;
  draw_title(canvas, chart.title);
  draw_chart(canvas, {{}, 300, 190, chart.x, chart.y}, chart.scales, chart.methods, "scores");
  figures.push_back({chart.name, canvas.finish(chart.title + ": " + chart.subject)});
}

/// The mean over the data `sets`.
Chart levels_chart(const Study& study, std::span<const Index> sets, bool of_time,
                   const std::string& title) {
  const bool is_noise = study.by == "noise";
  Chart chart{study.by + (of_time ? "-time" : ""),
              title,
              fmt::format("the {} against the {}", of_time ? "time" : "score", study.by),
              {is_noise ? "training labels flipped (%)" : "training rows"},
              {of_time ? "time to fit (ms)" : score_heading(study.scoring())},
              {is_noise ? Scale::linear : Scale::logarithmic,
               of_time ? Scale::logarithmic : Scale::linear}};
  const std::vector<StudyMethod>& methods = study.parts.front().methods;
  for (std::size_t m = 0; m < methods.size() && !methods[m].is_outside; ++m) {
    Path& curve = chart.methods.emplace_back(Series{methods[m].name, {}}).points;
    for (const StudyPart& part : study.parts) {
      const double level = parse_number(part.value).value_or(kNoScore);
      Point sum;
      for (const Index d : sets) {
        const Evaluation& result = part.methods[m].results[d];
        // A fold cannot train on more rows than it has.
        const double folds = 1.0 * study.data[d].folds / study.plan.validation.repeats;
        const double rows = std::min(level, study.data[d].rows * (1 - 1 / folds));
        sum.x += is_noise ? 100 * level : std::log10(rows);
        sum.y += !of_time        ? shown_unit(study.scoring()) * result.mean(study.scoring())
                 : result.timing ? std::log10(1000 * result.timing->fit)
                                 : kNoScore;
      }
      if (std::isfinite(sum.x + sum.y)) curve.push_back({sum.x / sets.size(), sum.y / sets.size()});
    }
    std::ranges::sort(curve, {}, &Point::x);
  }
  return chart;
}

/// Dark blue through green to yellow. Lightness rises steadily, so it also reads in grey.
Colour heat_colour(double share) {
  if (std::isnan(share)) return kWhite;
  constexpr std::array<Colour, 5> kStops{
      {{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
  const double place = std::clamp(share, 0.0, 1.0) * (kStops.size() - 1);
  const auto stop = std::min<std::size_t>(place, kStops.size() - 2);
  Colour rgb{};
  for (int part = 0; part < 3; ++part) {
    rgb[part] = std::lround(std::lerp(kStops[stop][part], kStops[stop + 1][part], place - stop));
  }
  return rgb;
}

struct MapAxis {
  std::string option;
  std::vector<double> values;  ///< Ascending.

  /// -1 if the point is not on this axis.
  Index position(const Options& point) const {
    const auto found = std::ranges::find(values, number_in(point, option));
    return found == values.end() ? -1 : found - values.begin();
  }

  /// Each value has a cell of length 1.
  PlotAxis cells() const { return {option_symbol(option), 0, 1.0 * values.size()}; }

  std::vector<Tick> ticks(bool across) const {
    const bool are_powers = values.size() > 4 && std::ranges::all_of(values, is_power_of_two);
    const std::size_t step = (values.size() - 1) / (are_powers || !across ? kMostMapTicks : 5) + 1;
    std::vector<Tick> all;
    for (std::size_t i = 0; i < values.size(); i += step) {
      all.push_back(
          are_powers ? Tick{i + 0.5, "2", replaced(std::to_string(std::ilogb(values[i])), '-', "−")}
                     : Tick{i + 0.5, fmt::format("{:.3g}", values[i])});
    }
    return all;
  }
};

/// The numeric axes with several values, C and theta first.
std::vector<MapAxis> numeric_axes(std::span<const Trial> grid) {
  std::vector<MapAxis> axes;
  for (const auto& [option, values] : axes_of(grid)) {
    std::set<double> numbers;
    for (const Value& value : values) {
      if (const auto* number = value.as<double>(); number != nullptr && !std::isnan(*number))
        numbers.insert(*number);
    }
    if (numbers.size() > 1) axes.push_back({option, {numbers.begin(), numbers.end()}});
  }
  std::ranges::stable_partition(
      axes, [](const MapAxis& axis) { return axis.option == "C" || axis.option == "theta"; });
  return axes;
}

void draw_colour_bar(Canvas& canvas, const PlotAxis& scale, bool low_is_best) {
  constexpr int kSteps = 34;
  const Frame bar{{kMapSide + 12, 0}, 12, kMapSide, {}, scale};
  for (int step = 0; step < kSteps; ++step) {
    // Each box runs under the later ones, so that no seam shows.
    canvas.box(bar.corner, {bar.right(), kMapSide * (kSteps - step) / kSteps},
               heat_colour((low_is_best ? kSteps - step - 0.5 : step + 0.5) / kSteps));
  }
  draw_y_axis(canvas, bar, choose_ticks(scale, 5), true);
}

/// Runs of the sorted ranks, from first to last position, that lie within `difference` of each
/// other. A run that is part of another is left out.
std::vector<std::pair<Index, Index>> cliques_of(std::span<const double> ranks, double difference) {
  std::vector<std::pair<Index, Index>> cliques;
  for (Index first = 0; first < std::ssize(ranks); ++first) {
    const Index last =
        std::ranges::upper_bound(ranks, ranks[first] + difference) - ranks.begin() - 1;
    if (last > first && (cliques.empty() || last > cliques.back().second))
      cliques.emplace_back(first, last);
  }
  return cliques;
}

}  // namespace

void draw_folds(const RankedPart& ranked, Index data_set, Figures& figures) {
  const Metric scoring = ranked.study.scoring();
  const std::string& name = ranked.study.data[data_set].name;
  Chart chart{"folds-" + name, name + ranked.qualifier,  "the score of each fold",
              {"fold"},        {score_heading(scoring)}, {Scale::whole}};
  for (const StudyMethod& method : ranked.part.methods) {
    // A small shift keeps methods with equal scores from hiding each other.
    double fold = 0.36 * ((chart.methods.size() + 0.5) / ranked.part.methods.size() - 0.5);
    Path& curve = chart.methods.emplace_back(Series{method.name, {}}).points;
    for (const double score : method.results[data_set].of(scoring)) {
      if (++fold; std::isfinite(score)) curve.push_back({fold, shown_unit(scoring) * score});
    }
  }
  add_chart(chart, figures);
}

void draw_levels(const Study& study, bool of_time, Figures& figures) {
  const std::vector<Index> sets = study.usable_data();
  if (study.data.size() > 1 && (of_time || !has_units(study.scoring()))) {
    const std::string mean = of_time ? "The geometric mean of " : "The mean of ";
    add_chart(levels_chart(study, sets, of_time, mean + counted(std::ssize(sets), "data set")),
              figures);
  }
  for (const Index& d : sets) {
    Chart chart = levels_chart(study, {&d, 1}, of_time, study.data[d].name);
    chart.name += '-' + chart.title;
    add_chart(chart, figures);
  }
}

void draw_grid(const RankedPart& ranked, const StudyMethod& method, Index data_set,
               Figures& figures) {
  const std::vector<Trial>& grid = method.results[data_set].grid;
  const std::vector<MapAxis> axes = numeric_axes(grid);
  if (axes.size() < 2 || axes[0].values.size() * axes[1].values.size() > kMostMapCells) return;
  const Metric scoring = ranked.study.scoring();
  // Merits rise with the quality of a setting, so the best is the brightest under any metric.
  const double sign = merit_of(scoring, 1);
  Matrix merits(std::ssize(axes[0].values), std::ssize(axes[1].values), kNoScore);
  for (const Trial& trial : grid) {
    const Index x = axes[0].position(trial.point);
    const Index y = axes[1].position(trial.point);
    if (std::min(x, y) < 0) continue;
    merits(x, y) = std::fmax(merits(x, y), sign * shown_unit(scoring) * trial.mean);
  }
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  Index best = 0;
  for (Index cell = 0; cell < merits.size(); ++cell) {
    if (merits.data()[cell] > high + kScoreTie) best = cell;
    low = std::fmin(low, merits.data()[cell]);
    high = std::fmax(high, merits.data()[cell]);
  }
  if (!std::isfinite(high - low)) return;
  low = std::min(low, high - 1e-3 * std::max(std::abs(high), 1e-9));

  Canvas canvas;
  const Frame frame{{}, kMapSide, kMapSide, axes[0].cells(), axes[1].cells()};
  const auto paint = [&](Index x, Index y, double overlap, std::optional<Colour> colour,
                         const std::optional<Pen>& pen) {
    const Point far = frame.place({x + 1.0, 1.0 * y});
    canvas.box(frame.place({1.0 * x, y + 1.0}),
               {std::min(far.x + overlap, kMapSide), std::min(far.y + overlap, kMapSide)}, colour,
               pen);
  };
  for (Index x = 0; x < merits.rows(); ++x) {
    for (Index y = merits.cols() - 1; y >= 0; --y) {
      paint(x, y, 1, heat_colour((merits(x, y) - low) / (high - low)), {});
    }
  }
  paint(best / merits.cols(), best % merits.cols(), 0, {}, Pen{grey(0), 1.8});
  draw_x_axis(canvas, frame, axes[0].ticks(true));
  draw_y_axis(canvas, frame, axes[1].ticks(false), false, text_width(frame.y.name) < 16);
  const auto [least, most] = std::minmax({sign * low, sign * high});
  draw_colour_bar(canvas, {score_heading(scoring), least, most}, sign < 0);
  const std::string title = ranked.study.title_of(ranked.part, method, data_set);
  draw_title(canvas, title);
  std::set<std::string> others;
  for (const auto& [option, values] : axes_of(grid)) {
    if (option != axes[0].option && option != axes[1].option) others.insert(option_symbol(option));
  }
  if (!others.empty()) {
    canvas.paragraph({0, kMapSide + kAxisDepth},
                     "Each cell is at its own best " + join_words(texts_of(others), "and") + '.',
                     kMapSide + 60, {.size = 11});
  }
  figures.push_back({fmt::format("grid-{}-{}", ranked.study.data[data_set].name, method.name),
                     canvas.finish(title + ": the tuning score of each setting")});
}

void draw_critical_difference(const RankedPart& ranked, Figures& figures) {
  if (!ranked.friedman) return;
  const double difference = ranked.friedman->critical_difference;
  const Index count = std::ssize(ranked.methods);
  std::vector<Index> order = index_range(0, count);
  std::ranges::stable_sort(order, {}, [&](Index m) { return ranked.mean_ranks[m]; });
  std::vector<double> ranks = ranked.mean_ranks;
  std::ranges::sort(ranks);
  const double width = std::max(340.0, 20.0 * count);
  const auto x_of = [&](double rank) { return width * (rank - 1) / (count - 1); };

  Canvas canvas;
  canvas.line({0, 0}, {width, 0});
  for (Index rank = 1; rank <= count; ++rank) {
    canvas.line({x_of(rank), 0}, {x_of(rank), -6});
    if (rank < count) canvas.line({x_of(rank + 0.5), 0}, {x_of(rank + 0.5), -3});
    canvas.text({x_of(rank), -15}, std::to_string(rank), {Anchor::middle});
  }
  const double bar = x_of(1 + difference);
  canvas.lines(
      {Path{{0, -36}, {bar, -36}}, Path{{0, -39}, {0, -33}}, Path{{bar, -39}, {bar, -33}}});
  canvas.text({bar / 2, -47}, fmt::format("critical difference {:.2f}", difference),
              {Anchor::middle});

  double depth = 14;
  for (const auto& [first, last] : cliques_of(ranks, difference)) {
    canvas.lines({Path{{x_of(ranks[first]) - 4, depth}, {x_of(ranks[last]) + 4, depth}}},
                 {.width = 3.5}, "clique");
    depth += 9;
  }
  for (Index place = 0; place < count; ++place) {
    const bool on_left = 2 * place < count;
    const double x = x_of(ranks[place]);
    const double y = depth + 8 + 19.0 * (on_left ? place : count - 1 - place);
    const double end = on_left ? -10 : width + 10;
    canvas.lines({Path{{x, 0}, {x, y}, {end, y}}}, {.width = 0.9});
    const std::string name = shorten(ranked.name(order[place]), kWidestName);
    canvas.text({end + (on_left ? -5 : 5), y}, fmt::format("{} ({:.2f})", name, ranks[place]),
                {on_left ? Anchor::end : Anchor::start});
  }
  figures.push_back(
      {"critical-difference", canvas.finish("The critical-difference diagram" + ranked.qualifier)});
}

}  // namespace twinplane
