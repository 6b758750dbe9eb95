// CUB's block-wide sort, scan and reduction.
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>

constexpr int kThreads = 128;
constexpr int kItems = 4;

extern "C" __global__ void __launch_bounds__(kThreads) block_sort(int* data) {
  using Sort = cub::BlockRadixSort<int, kThreads, kItems>;
  __shared__ Sort::TempStorage storage;
  int keys[kItems];
  cub::LoadDirectBlocked(threadIdx.x, data, keys);
  Sort(storage).Sort(keys);
  cub::StoreDirectBlocked(threadIdx.x, data, keys);
}

extern "C" __global__ void block_sort_pairs(float* keys_in_out, long* values_in_out) {
  using Sort = cub::BlockRadixSort<float, kThreads, kItems, long>;
  __shared__ Sort::TempStorage storage;
  float keys[kItems];
  long values[kItems];
  cub::LoadDirectBlockedVectorized(threadIdx.x, keys_in_out, keys);
  cub::LoadDirectBlocked(threadIdx.x, values_in_out, values);
  Sort(storage).SortDescending(keys, values);
  cub::StoreDirectBlocked(threadIdx.x, keys_in_out, keys);
  cub::StoreDirectBlocked(threadIdx.x, values_in_out, values);
}

extern "C" __global__ void block_scan(int* data) {
  using Scan = cub::BlockScan<int, kThreads>;
  __shared__ Scan::TempStorage storage;
  int items[kItems];
  cub::LoadDirectBlocked(threadIdx.x, data, items);
  Scan(storage).InclusiveSum(items, items);
  cub::StoreDirectBlocked(threadIdx.x, data, items);
}

extern "C" __global__ void block_reduce(double* data) {
  using Reduce = cub::BlockReduce<double, kThreads>;
  __shared__ Reduce::TempStorage storage;
  double items[kItems];
  cub::LoadDirectBlocked(threadIdx.x, data, items);
  const double sum = Reduce(storage).Sum(items);
  if (threadIdx.x == 0) data[0] = sum;
}
