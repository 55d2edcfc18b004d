// Kernel values of any kernel, in either precision, on the GPU's ordinary cores.
#include <algorithm>

#include "cuda/launch.hpp"

namespace twinplane::cuda {
namespace {

// nvcc lets a `switch` forget a case, so the kinds that have a formula here are counted.
constexpr int kPairings = 6;
constexpr int kTransforms = 4;
static_assert(std::ranges::all_of(kKernelTable, [](const KernelRow& row) {
  return static_cast<int>(row.pairing) < kPairings && static_cast<int>(row.transform) < kTransforms;
}));

constexpr int kSide = 16;  // A block is kSide × kSide threads, and takes that many slots a step.
constexpr int kRows = 8;   // Of a thread, kSide apart.
constexpr int kColumns = 4;
constexpr int kHeight = kSide * kRows;
constexpr int kWidth = kSide * kColumns;

// The terms are those of kernels/formulas-inl.hpp, but that |u − v| is cheap enough to take as it
// is.
template <Pairing kPairing, class T>
__device__ T add_dense(T u, T v, T sum) {
  if constexpr (kPairing == Pairing::manhattan) return fma(abs(u - v), T{-0.5}, sum);
  if constexpr (kPairing == Pairing::chi2) return fma(u + u, v / (u + T{1e-37} + v), sum);
  return fma(u, v, sum);
}

template <Pairing kPairing, class T>
__device__ __noinline__ T rare_terms(const Pass<T>& pass, int row, int column) {
  const Entry<T>* u = pass.rows.entries + pass.rows.starts[2LL * row + 1];
  const Entry<T>* v = pass.basis.entries + pass.basis.starts[2LL * column + 1];
  const Entry<T>* const u_end = pass.rows.entries + pass.rows.starts[2LL * row + 2];
  const Entry<T>* const v_end = pass.basis.entries + pass.basis.starts[2LL * column + 2];
  T sum = 0;
  while (u < u_end && v < v_end) {
    const int order = u->at - v->at;
    if (order == 0) {
      sum = add_dense<kPairing>(u->value, v->value, sum);
      if constexpr (kPairing == Pairing::manhattan) sum += (abs(u->value) + abs(v->value)) / 2;
    }
    u += order <= 0;
    v += order >= 0;
  }
  return sum;
}

template <class T>
__device__ __noinline__ T transform(const Formula& formula, T product) {
  T base = fma(static_cast<T>(formula.gamma), product, static_cast<T>(formula.coef0));
  T power = 1;
  switch (formula.transform) {
    case Transform::none:
      break;
    case Transform::decay:
      return exp2(max(-abs(product), sizeof(T) == 4 ? T{-60} : T{-300}));
    case Transform::power:
      for (int rest = formula.degree; rest > 0; rest /= 2, base *= base) {
        if (rest % 2 == 1) power *= base;
      }
      return power;
    case Transform::tanh:
      return tanh(base);
  }
  return product;
}

// Turns `kSide` slots of some rows on their side.
template <class T, int kCount>
__device__ void fetch(const Store<T>& store, const int* rows, int slot,
                      T (&tile)[kSide][kCount + 1]) {
#pragma unroll
  for (int part = 0; part < kCount; part += kSide) {
    const long long row = rows[part + threadIdx.y];
    tile[threadIdx.x][part + threadIdx.y] = store.slots[row * store.width + slot + threadIdx.x];
  }
}

// A block has one tile of rows, and every `gridDim.x`-th tile of the basis.
template <Pairing kPairing, class T>
__global__ void __launch_bounds__(kSide* kSide, 2)
    plain_pass(const __grid_constant__ Pass<T> pass) {
  __shared__ T rows[kSide][kHeight + 1];
  __shared__ T basis[kSide][kWidth + 1];
  __shared__ int chosen[kHeight];
  __shared__ int columns[kWidth];
  __shared__ double totals[kHeight];
  const int thread = threadIdx.y * kSide + threadIdx.x;
  const int top = blockIdx.y * kHeight;
  if (thread < kHeight) {
    chosen[thread] = pass.chosen[min(top + thread, pass.height - 1)];
    totals[thread] = 0;
  }

  for (int left = blockIdx.x * kWidth; left < pass.width; left += gridDim.x * kWidth) {
    __syncthreads();
    if (thread < kWidth) columns[thread] = pass.columns[min(left + thread, pass.width - 1)];
    T products[kRows][kColumns] = {};
    for (int slot = 0; slot < pass.rows.width; slot += kSide) {
      __syncthreads();
      fetch<T, kHeight>(pass.rows, chosen, slot, rows);
      fetch<T, kWidth>(pass.basis, columns, slot, basis);
      __syncthreads();
#pragma unroll 4
      for (int k = 0; k < kSide; ++k) {
#pragma unroll
        for (int at = 0; at < kRows * kColumns; ++at) {
          T& sum = products[at / kColumns][at % kColumns];
          sum = add_dense<kPairing>(rows[k][at / kColumns * kSide + threadIdx.y],
                                    basis[k][at % kColumns * kSide + threadIdx.x], sum);
        }
      }
    }

#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      const int i = r * kSide + threadIdx.y;
      const T offset = pass.rows.own[chosen[i]].offset;
      double sum = 0;
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        const int j = c * kSide + threadIdx.x;
        T value = products[r][c] + offset + pass.basis.own[columns[j]].offset;
        if (pass.rows.has_rare) value += rare_terms<kPairing>(pass, chosen[i], columns[j]);
        value = transform(pass.rows.formula, value);
        if (top + i >= pass.height || left + j >= pass.width) continue;
        const long long at = static_cast<long long>(top + i) * pass.width + left + j;
        if (pass.values != nullptr) pass.values[at] = value;
        if (pass.wide_values != nullptr) pass.wide_values[at] = value;
        if (pass.weights != nullptr) sum += value * pass.weights[left + j];
      }
      if (pass.weights == nullptr) continue;
      for (int bit = 1; bit < kSide; bit *= 2) sum += __shfl_xor_sync(~0U, sum, bit);
      if (threadIdx.x == 0) totals[i] += sum;
    }
  }

  __syncthreads();
  if (pass.weights != nullptr && thread < kHeight && top + thread < pass.height) {
    pass.partial_sums[static_cast<long long>(blockIdx.x) * pass.height + top + thread] =
        totals[thread];
  }
}

// How many blocks share a tile of rows. It depends on the sizes alone, so that sums repeat.
template <class T>
int strip_count(const Pass<T>& pass) {
  constexpr int kBlocksToFillAGpu = 2048;
  // Long rows stay in the second-level cache only if few tiles of them are in use at a time.
  const int fewest = pass.rows.width > 128 ? 8 : 1;
  const int tile_width = pass.rows.is_split ? kWeightMultiple : kWidth;
  const int wanted = std::max(fewest, kBlocksToFillAGpu / ((pass.height + kHeight - 1) / kHeight));
  return std::min(wanted, (pass.width + tile_width - 1) / tile_width);
}

}  // namespace

template <class T>
int partial_count(const Pass<T>& pass) {
  return strip_count(pass) * (pass.rows.is_split ? kTensorPartials : 1);
}

template <class T>
void run_pass(cudaStream_t stream, const Pass<T>& pass) {
  if constexpr (sizeof(T) == 4) {
    if (pass.rows.is_split) return run_tensor_pass(stream, pass, strip_count(pass));
  }
  const dim3 blocks(strip_count(pass), (pass.height + kHeight - 1) / kHeight);
  const dim3 threads(kSide, kSide);
  switch (pass.rows.formula.pairing) {
    case Pairing::dot:
    case Pairing::squared_distance:
      plain_pass<Pairing::dot><<<blocks, threads, 0, stream>>>(pass);
      break;
    case Pairing::manhattan:
      plain_pass<Pairing::manhattan><<<blocks, threads, 0, stream>>>(pass);
      break;
    case Pairing::chi2:
      plain_pass<Pairing::chi2><<<blocks, threads, 0, stream>>>(pass);
      break;
    case Pairing::function:
    case Pairing::given:
      break;
  }
}

template int partial_count(const Pass<float>&);
template int partial_count(const Pass<double>&);
template void run_pass(cudaStream_t, const Pass<float>&);
template void run_pass(cudaStream_t, const Pass<double>&);

}  // namespace twinplane::cuda
