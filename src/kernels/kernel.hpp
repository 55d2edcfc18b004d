#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
#include <string_view>

#include "twinplane/settings.hpp"

// A kernel pairs two rows u and v into a number p, and transforms that. A new kernel is a row of
// the table. A new pairing or transform also has a case here, in formulas-inl.hpp and in
// cuda/pass.cu.
namespace twinplane {

enum class Pairing : std::uint8_t {
  dot,               ///< Σ u·v
  squared_distance,  ///< Σ (u − v)²
  manhattan,         ///< Σ |u − v|
  chi2,              ///< Σ (u − v)² / (u + v), of numbers that are not negative
  function,          ///< What the caller's function returns
  given,             ///< The rows are kernel values already
};

struct PairingTraits {
  /// A distance grows with this power of the rows' scale. 0 for what is no distance.
  int power = 0;
  double cost = 1;  ///< Of a feature, in multiply-adds.
  bool ignores_origin = false;
  bool needs_non_negative = false;
};

constexpr PairingTraits traits_of(Pairing pairing) {
  switch (pairing) {
    case Pairing::squared_distance:
      return {.power = 2, .ignores_origin = true};
    case Pairing::manhattan:
      return {.power = 1, .cost = 1.5, .ignores_origin = true};
    case Pairing::chi2:
      return {.power = 1, .cost = 8, .needs_non_negative = true};
    case Pairing::dot:
    case Pairing::function:
    case Pairing::given:
      break;
  }
  return {};
}

enum class Transform : std::uint8_t {
  none,
  decay,  ///< exp(−gamma·p), of a distance
  power,  ///< (gamma·p + coef0)^degree
  tanh,   ///< tanh(gamma·p + coef0)
};

/// Model files store these numbers, so a new one goes last.
enum class KernelType : std::uint8_t {
  linear,
  rbf,
  poly,
  sigmoid,
  precomputed,
  laplacian,
  chi2,
  function,
};

struct KernelRow {
  KernelType type;
  std::string_view word;
  Pairing pairing;
  Transform transform;

  constexpr bool uses_gamma() const { return transform != Transform::none; }
  constexpr bool uses_coef0() const { return uses_gamma() && transform != Transform::decay; }
  constexpr bool uses_degree() const { return transform == Transform::power; }

  /// Planes are then over the features themselves.
  constexpr bool is_linear() const { return pairing == Pairing::dot && !uses_gamma(); }
  constexpr bool is_precomputed() const { return pairing == Pairing::given; }
  /// A function has no word that a user may type, and cannot be saved.
  constexpr bool is_function() const { return pairing == Pairing::function; }
  /// Whether a model keeps rows to compute it against.
  constexpr bool has_basis() const { return !is_linear() && !is_precomputed(); }
  /// Whether it is 1 between equal rows, and falls to 0 as they part.
  constexpr bool decays() const { return transform == Transform::decay; }
  /// Whether it stays the same when all rows move alike.
  constexpr bool ignores_origin() const { return traits_of(pairing).ignores_origin; }
  constexpr bool needs_non_negative() const { return traits_of(pairing).needs_non_negative; }
};

/// In the order of `KernelType`.
inline constexpr std::array kKernelTable{
    KernelRow{KernelType::linear, "linear", Pairing::dot, Transform::none},
    KernelRow{KernelType::rbf, "rbf", Pairing::squared_distance, Transform::decay},
    KernelRow{KernelType::poly, "poly", Pairing::dot, Transform::power},
    KernelRow{KernelType::sigmoid, "sigmoid", Pairing::dot, Transform::tanh},
    KernelRow{KernelType::precomputed, "precomputed", Pairing::given, Transform::none},
    KernelRow{KernelType::laplacian, "laplacian", Pairing::manhattan, Transform::decay},
    KernelRow{KernelType::chi2, "chi2", Pairing::chi2, Transform::decay},
    KernelRow{KernelType::function, "function", Pairing::function, Transform::none},
};

static_assert(std::ranges::all_of(kKernelTable, [](const KernelRow& row) {
  return &row - kKernelTable.data() == static_cast<int>(row.type);
}));

/// A transform is written for a dot product or for −½ of a distance, and is wrong of the other.
constexpr bool suits_its_pairing(const KernelRow& row) {
  const bool is_distance = traits_of(row.pairing).power > 0;
  switch (row.transform) {
    case Transform::decay:
      return is_distance;
    case Transform::none:
    case Transform::power:
    case Transform::tanh:
      break;
  }
  return !is_distance;
}
static_assert(std::ranges::all_of(kKernelTable, suits_its_pairing));

/// Null if there is none.
constexpr const KernelRow* kernel_named(std::string_view word) {
  const auto* row = std::ranges::find(kKernelTable, word, &KernelRow::word);
  return row != kKernelTable.end() ? row : nullptr;
}

struct Kernel {
  KernelType type = KernelType::linear;
  double gamma = 1;
  double coef0 = 0;
  int degree = 3;
  std::shared_ptr<const KernelFunction> function{};

  const KernelRow& row() const { return kKernelTable[static_cast<std::size_t>(type)]; }
  /// A packed row's kernel values are wrong by about this many roundings of 1. `size` is its L1
  /// norm under a distance of power 1, and else its squared norm.
  double magnitude(double size) const {
    switch (row().transform) {
      case Transform::none:
        return size;
      case Transform::decay:
        return 1 + size / 2;
      case Transform::power:
        return std::pow(gamma * size + std::abs(coef0), degree);
      case Transform::tanh:
        break;
    }
    return 1;
  }
  bool operator==(const Kernel&) const = default;
};

}  // namespace twinplane
