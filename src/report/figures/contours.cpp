#include "report/figures/contours.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace twinplane {
namespace {

constexpr int kBisections = 7;
constexpr double kTolerance = 0.04;  // Of a cell's side.

struct Node {
  Index column = 0;
  Index row = 0;

  /// Direction 0 is along a row, and each next one a quarter turn on.
  Node step(int direction) const {
    constexpr std::array<Index, 4> kAcross{1, 0, -1, 0};
    return {column + kAcross[direction % 4], row + kAcross[(direction + 3) % 4]};
  }
  bool is_on(const Mesh& mesh) const {
    return std::min(column, row) >= 0 && std::max(column, row) < mesh.size;
  }
  Index number(const Mesh& mesh) const { return row * mesh.size + column; }
};

/// The link from a node to a neighbour, which may lie off the mesh.
struct Link {
  Node from;
  int direction = 0;

  Node to() const { return from.step(direction); }
  Point along(double share) const {
    return {std::lerp(from.column, to().column, share), std::lerp(from.row, to().row, share)};
  }
  Index number(const Mesh& mesh) const { return 4 * from.number(mesh) + direction; }
  Link reversed() const { return {to(), (direction + 2) % 4}; }
};

/// The links that leave the nodes that are `inside`, in rings around each patch and each hole.
std::vector<std::vector<Link>> rings_around(const Mesh& mesh,
                                            const std::function<bool(Index)>& inside) {
  const auto has = [&](Node node) { return node.is_on(mesh) && inside(node.number(mesh)); };
  const auto next = [&](const Link& link) -> Link {
    const int ahead = (link.direction + 1) % 4;
    if (!has(link.from.step(ahead))) return {link.from, ahead};
    if (!has(link.to().step(ahead))) return {link.from.step(ahead), link.direction};
    return {link.to().step(ahead), (ahead + 2) % 4};
  };
  std::vector<std::vector<Link>> rings;
  std::vector<bool> seen(4 * mesh.nodes());
  for (Index node = 0; node < mesh.nodes(); ++node) {
    for (int direction = 0; direction < 4 && inside(node); ++direction) {
      Link link{{node % mesh.size, node / mesh.size}, direction};
      if (seen[link.number(mesh)] || has(link.to())) continue;
      for (rings.emplace_back(); !seen[link.number(mesh)]; link = next(link)) {
        seen[link.number(mesh)] = true;
        rings.back().push_back(link);
      }
    }
  }
  return rings;
}

double distance_to_segment(Point point, Point a, Point b) {
  const Point side{b.x - a.x, b.y - a.y};
  const double length = std::max(side.x * side.x + side.y * side.y, 1e-12);
  const double share =
      std::clamp(((point.x - a.x) * side.x + (point.y - a.y) * side.y) / length, 0.0, 1.0);
  return std::hypot(point.x - a.x - share * side.x, point.y - a.y - share * side.y);
}

/// Appends the points after the first that make a visible bend (Douglas and Peucker), and the last.
void add_bends(const Mesh& mesh, std::span<const Point> path, Path& kept) {
  const auto offset = [&](Point one) {
    return distance_to_segment(one, path.front(), path.back());
  };
  const auto bend = std::ranges::max_element(path, {}, offset);
  if (!(offset(*bend) > kTolerance)) return kept.push_back(mesh.at(path.back()));
  add_bends(mesh, {path.begin(), bend + 1}, kept);
  add_bends(mesh, {bend, path.end()}, kept);
}

/// From mesh units to the picture's, with no more points than it needs.
Path finish(const Mesh& mesh, const Path& path) {
  Path kept{mesh.at(path.front())};
  add_bends(mesh, path, kept);
  return kept;
}

struct Vertex {
  Point at;
  bool drawn = true;
};

/// Adds the runs of drawn vertices of a ring.
void add_runs(const Mesh& mesh, std::vector<Vertex> ring, std::vector<Path>& paths) {
  std::ranges::rotate(ring, std::ranges::find(ring, false, &Vertex::drawn));
  ring.push_back(ring.front());
  ring.push_back({{}, false});
  Path run;
  for (const Vertex& vertex : ring) {
    if (vertex.drawn) {
      run.push_back(vertex.at);
      continue;
    }
    if (run.size() > 1) paths.push_back(finish(mesh, run));
    run.clear();
  }
}

/// Where on each link between two classes the first one ends.
class Borders {
 public:
  Borders(const Mesh& mesh, const BasicMatrix<int>& grid, const Classifier& classify)
      : mesh_(mesh), grid_(grid), shares_(4 * mesh.nodes()) {
    std::vector<Link> links;
    for (Index node = 0; node < mesh.nodes(); ++node) {
      for (const int direction : {0, 1}) {
        const Link link{{node % mesh.size, node / mesh.size}, direction};
        if (is_border(link)) links.push_back(link);
      }
    }
    for (const Link& link : links) share(link) = 0.5;
    for (int round = 0; round < kBisections && !links.empty(); ++round) {
      bisect(links, classify, std::ldexp(0.25, -round));
    }
    for (const Link& link : links) share(link.reversed()) = 1 - share(link);
  }

  /// -1 off the mesh.
  int class_of(Node node) const { return node.is_on(mesh_) ? grid_(node.row, node.column) : -1; }
  Point crossing(const Link& link) const { return link.along(shares_[link.number(mesh_)]); }

  /// Where the borders meet in the cell that a ring enters after `link`, if more than two do.
  std::optional<Point> junction(Link link) const {
    Point sum;
    int count = 0;
    for (int side = 0; side < 4; ++side, link = {link.to(), (link.direction + 1) % 4}) {
      if (!is_border(link)) continue;
      sum = {sum.x + crossing(link).x, sum.y + crossing(link).y};
      ++count;
    }
    return count > 2 ? std::optional(Point{sum.x / count, sum.y / count}) : std::nullopt;
  }

 private:
  bool is_border(const Link& link) const {
    const int here = class_of(link.from);
    const int there = class_of(link.to());
    return here != there && std::min(here, there) >= 0;
  }

  double& share(const Link& link) { return shares_[link.number(mesh_)]; }

  void bisect(std::span<const Link> links, const Classifier& classify, double move) {
    Path probes;
    for (const Link& link : links) probes.push_back(mesh_.at(crossing(link)));
    const std::vector<int> found = classify(probes);
    for (std::size_t i = 0; i < links.size(); ++i) {
      share(links[i]) += found[i] == class_of(links[i].from) ? move : -move;
    }
  }

  const Mesh& mesh_;
  const BasicMatrix<int>& grid_;
  std::vector<double> shares_;
};

}  // namespace

Point Mesh::at(Point place) const {
  const auto last = static_cast<double>(size - 1);
  return {std::lerp(low.x, high.x, place.x / last), std::lerp(low.y, high.y, place.y / last)};
}

Path Mesh::points() const {
  Path all;
  for (Index row = 0; row < size; ++row) {
    for (Index column = 0; column < size; ++column) all.push_back(at({1.0 * column, 1.0 * row}));
  }
  return all;
}

std::vector<Path> level_curves(const Mesh& mesh, const std::function<double(Index)>& value,
                               double level, const std::function<bool(Index)>& wanted) {
  std::vector<double> values;
  for (Index node = 0; node < mesh.nodes(); ++node) values.push_back(value(node));
  std::vector<Path> paths;
  for (const auto& links : rings_around(mesh, [&](Index node) { return values[node] > level; })) {
    std::vector<Vertex> ring;
    for (const Link& link : links) {
      const Index from = link.from.number(mesh);
      const Index to = link.to().is_on(mesh) ? link.to().number(mesh) : from;
      const double share = to == from ? 0 : (values[from] - level) / (values[from] - values[to]);
      ring.push_back({link.along(share), to != from && std::isfinite(share) && wanted(from)});
    }
    add_runs(mesh, std::move(ring), paths);
  }
  return paths;
}

Regions trace_regions(const Mesh& mesh, int classes, const Classifier& classify) {
  Regions regions{{mesh.size, mesh.size}, std::vector<std::vector<Path>>(classes), {}};
  std::ranges::copy(classify(mesh.points()), regions.grid.data());
  const Borders borders(mesh, regions.grid, classify);
  for (int k = 0; k < classes; ++k) {
    const auto inside = [&](Index node) { return regions.grid.data()[node] == k; };
    for (const auto& links : rings_around(mesh, inside)) {
      Path outline;
      std::vector<Vertex> ring;
      for (const Link& link : links) {
        // Of the two classes at a border, the first draws it.
        ring.push_back({borders.crossing(link), borders.class_of(link.to()) > k});
        if (const auto junction = borders.junction(link)) ring.push_back({*junction});
      }
      for (const Vertex& vertex : ring) outline.push_back(vertex.at);
      outline.push_back(outline.front());
      regions.outlines[k].push_back(finish(mesh, outline));
      add_runs(mesh, std::move(ring), regions.boundary);
    }
  }
  return regions;
}

}  // namespace twinplane
