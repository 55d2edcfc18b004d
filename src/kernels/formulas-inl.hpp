// Each pairing and transform of the kernel table in SIMD. Highway includes this once for each
// instruction set. cuda/pass.cu has the same for the GPU.
#if defined(TWINPLANE_FORMULAS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TWINPLANE_FORMULAS_INL
#undef TWINPLANE_FORMULAS_INL
#else
#define TWINPLANE_FORMULAS_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <array>
#include <limits>

#include "kernels/kernel.hpp"

// Loops over registers must vanish, which -O2 alone does not see to.
#define TWINPLANE_UNROLL _Pragma("GCC unroll 24")

HWY_BEFORE_NAMESPACE();
namespace twinplane::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vector = hn::Vec<Tag<T>>;

// What a feature adds to a pairing, given u of the row and v of the basis. With the rows' offsets,
// the terms of a distance add up to −½ of it. A sparse term is 0 unless both rows have the feature.
struct ProductTerms {
  template <class V>
  static HWY_INLINE V add_dense(V u, V v, V sum) {
    return hn::MulAdd(u, v, sum);
  }
  template <class V>
  static HWY_INLINE V add_sparse(V u, V v, V sum) {
    return add_dense(u, v, sum);
  }
};

// Winograd (1968): u·v + u′·v′ = (u + v′)(u′ + v) − u·u′ − v·v′, whose last terms join the offsets.
// It trades a multiplication for two additions, which pays where those have units of their own.
struct PairedTerms : ProductTerms {
  template <class V>
  static HWY_INLINE V add_pair(V u, V other_u, V v, V other_v, V sum) {
    return hn::MulAdd(u + other_v, other_u + v, sum);
  }
};

// −½|u − v| = min(u, v) − ½u − ½v = min(u, v) − min(u, 0) − min(v, 0) − ½|u| − ½|v|.
struct ManhattanTerms {
  template <class V>
  static HWY_INLINE V add_dense(V u, V v, V sum) {
    return sum + hn::Min(u, v);
  }
  template <class V>
  static HWY_INLINE V add_sparse(V u, V v, V sum) {
    // That is the lesser magnitude if the signs agree, and else 0.
    const V along_u = hn::Xor(v, hn::And(u, hn::SignBit(hn::DFromV<V>())));
    return sum + hn::Min(hn::Abs(u), hn::Max(along_u, hn::Zero(hn::DFromV<V>())));
  }
};

// −½(u − v)²/(u + v) = 2uv/(u + v) − ½u − ½v.
struct Chi2Terms {
  template <class V>
  static HWY_INLINE V add_dense(V u, V v, V sum) {
    const V against_zero = hn::Set(hn::DFromV<V>(), std::numeric_limits<hn::TFromV<V>>::min());
    return hn::MulAdd(u + u, v / (u + against_zero + v), sum);
  }
  template <class V>
  static HWY_INLINE V add_sparse(V u, V v, V sum) {
    return add_dense(u, v, sum);
  }
};

HWY_INLINE void with_terms(Pairing pairing, const auto& use) {
  switch (pairing) {
    case Pairing::dot:
    case Pairing::squared_distance:
      return use(ProductTerms());
    case Pairing::manhattan:
      return use(ManhattanTerms());
    case Pairing::chi2:
      return use(Chi2Terms());
    case Pairing::function:
    case Pairing::given:
      break;
  }
}

// 2^f on [0, 1] to the type's precision, highest power first: interpolants at Chebyshev's nodes.
template <class T>
constexpr auto exp2_coefficients() {
  if constexpr (sizeof(T) == 4) {
    return std::array<float, 6>{0.0018826947F, 0.0089797184F, 0.055830604F,
                                0.24015457F,   0.69315229F,   1};
  } else {
    return std::array<double, 11>{9.98468676741076e-09,
                                  9.445333850315036e-08,
                                  1.3315879999705563e-06,
                                  1.524431034590749e-05,
                                  0.00015403980335764762,
                                  0.0013333542838837183,
                                  0.009618129428950257,
                                  0.05550410862613521,
                                  0.2402265069614038,
                                  0.6931471805598979,
                                  1};
  }
}

// Replaces each t by 2^−|t|. Only rounding makes t positive. The result has a floor far below what
// matters, since subnormal numbers would slow all that is computed from it. The vectors go through
// each stage together, as one alone would wait for its own multiplications.
template <class T, int kCount>
HWY_INLINE void decay(Vector<T> (&t)[kCount]) {
  const Tag<T> d;
  const auto deepest = hn::Set(d, sizeof(T) == 4 ? T{-60} : T{-300});
  constexpr auto kCoefficients = exp2_coefficients<T>();
  Vector<T> fractions[kCount];
  Vector<T> powers[kCount];
  TWINPLANE_UNROLL
  for (int v = 0; v < kCount; ++v) {
#if HWY_TARGET == HWY_AVX3
    // Highway has no names for these instructions, three of which do the work of eight.
    constexpr int kNegatedLesserMagnitude = 0b1110;
    constexpr int kAboveFloor = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
    if constexpr (sizeof(T) == 4) {
      t[v] = {_mm512_range_ps(t[v].raw, deepest.raw, kNegatedLesserMagnitude)};
      fractions[v] = {_mm512_reduce_ps(t[v].raw, kAboveFloor)};
    } else {
      t[v] = {_mm512_range_pd(t[v].raw, deepest.raw, kNegatedLesserMagnitude)};
      fractions[v] = {_mm512_reduce_pd(t[v].raw, kAboveFloor)};
    }
#else
    const auto exponent = hn::Max(hn::Or(t[v], hn::SignBit(d)), deepest);
    t[v] = hn::Floor(exponent);
    fractions[v] = exponent - t[v];
#endif
    powers[v] = hn::Set(d, kCoefficients[0]);
  }
  TWINPLANE_UNROLL
  for (std::size_t k = 1; k < kCoefficients.size(); ++k) {
    TWINPLANE_UNROLL
    for (int v = 0; v < kCount; ++v)
      powers[v] = hn::MulAdd(powers[v], fractions[v], hn::Set(d, kCoefficients[k]));
  }
  TWINPLANE_UNROLL
  for (int v = 0; v < kCount; ++v) {
#if HWY_TARGET == HWY_AVX3
    if constexpr (sizeof(T) == 4) {
      t[v] = {_mm512_scalef_ps(powers[v].raw, t[v].raw)};
    } else {
      t[v] = {_mm512_scalef_pd(powers[v].raw, t[v].raw)};
    }
#else
    constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1;
    // Adding this leaves the biased exponent in the lowest bits.
    constexpr T kToExponent = (1ULL << kMantissaBits) + std::numeric_limits<T>::max_exponent - 1;
    const auto bits = hn::BitCast(hn::RebindToUnsigned<Tag<T>>(), t[v] + hn::Set(d, kToExponent));
    t[v] = powers[v] * hn::BitCast(d, hn::ShiftLeft<kMantissaBits>(bits));
#endif
  }
}

// Calls `apply` with the function from a sum of terms to a kernel value. The sum is the dot
// product, or −½ of a distance; for a kernel that decays, the rows were scaled to make that a power
// of 2.
template <class T>
HWY_INLINE void with_transform(const Kernel& kernel, const auto& apply) {
  const Tag<T> d;
  const auto gamma = hn::Set(d, static_cast<T>(kernel.gamma));
  const auto coef0 = hn::Set(d, static_cast<T>(kernel.coef0));
  switch (kernel.row().transform) {
    case Transform::none:
      return apply([](Vector<T> product) HWY_ATTR { return product; });
    case Transform::decay:
      return apply([](Vector<T> product) HWY_ATTR {
        Vector<T> one[] = {product};
        decay<T>(one);
        return one[0];
      });
    case Transform::power:
      return apply([&](Vector<T> product) HWY_ATTR {
        auto base = hn::MulAdd(gamma, product, coef0);
        auto power = kernel.degree % 2 == 1 ? base : hn::Set(d, T{1});
        for (int rest = kernel.degree / 2; rest > 0; rest /= 2) {
          base *= base;
          if (rest % 2 == 1) power *= base;
        }
        return power;
      });
    case Transform::tanh:
      return apply([&](Vector<T> product)
                       HWY_ATTR { return hn::CallTanh(d, hn::MulAdd(gamma, product, coef0)); });
  }
}

}  // namespace
}  // namespace twinplane::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
