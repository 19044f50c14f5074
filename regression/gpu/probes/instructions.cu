/* instructions.cu: holds what the interpreter computes to the host's compiler and mathematical library. */
#include "probes.cuh"

#include <algorithm>
#include <math.h>
#include <random>
#include <stdint.h>

namespace
{

constexpr int samples = 4096, results_per_sample = 64;

struct sample {
    double x, y;
    int64_t m, n;
};

template <class Integer> __host__ __device__ int64_t *integer_results(Integer a, Integer b, int64_t *out)
{
    const Integer divisor = b == 0 || b == (Integer)-1 ? 3 : b;
    *out++ = a / divisor;
    *out++ = a % divisor;
    *out++ = a / 7 - b % 1000;
    *out++ = a >> (b & (8 * sizeof(Integer) - 1));
    *out++ = (a < b ? a : b) ^ ~(a > divisor ? a : divisor);
    *out++ = (int64_t)((uint64_t)a * (uint64_t)b);
    *out++ = (int64_t)((double)a / 4);
    return out;
}

/* Every result is exact, so the two sides must agree in each bit. */
__host__ __device__ void exact_results(sample in, int64_t *out)
{
    out = integer_results<int64_t>(in.m, in.n, out);
    out = integer_results<uint64_t>(in.m, in.n, out);
    out = integer_results<int32_t>((int32_t)in.m, (int32_t)in.n, out);
    out = integer_results<uint32_t>(in.m, in.n, out);
    out = integer_results<int16_t>((int16_t)in.m, (int16_t)in.n, out);
    out = integer_results<uint8_t>(in.m, in.n, out);
    *out++ = (int64_t)((uint32_t)in.m << (in.n & 31) | (uint32_t)in.m >> (-in.n & 31));
    *out++ = (int64_t)((__int128_t)in.m * in.n >> 64);
    const double x = in.x, y = in.y, odd = in.m % 3 == 0 ? NAN : y;
    *out++ = (x < odd) + 2 * !(x >= odd) + 4 * (x != odd) + 8 * (x == odd) + 16 * (odd != odd);
    *out++ = (int64_t)x + (int32_t)y + llrint(y);
    for (const double value :
         {x / y, 1 / y, sqrt(fabs(x)), fma(x, y, -x), floor(x), ceil(y), trunc(x), rint(y), fmin(x, odd),
          fmax(odd, x), copysign(x, y), (double)((float)x / (float)y), fmod(x, y), x * 1e-310})
        memcpy(out++, &value, sizeof value);
}

/* The large angle takes the slow path of the argument's reduction, which is a call, with chains of carries.
 */
__host__ __device__ void rounded_results(sample in, double *out)
{
    const double x = in.x, y = in.y;
    for (const double value :
         {sin(x), cos(y), sin(1e15 * x), tan(x), exp(x / 100), log(fabs(y)), pow(fabs(x), y / 1000),
          atan2(x, y), tanh(x / 100), erf(y / 100), cbrt(x), hypot(x, y), asin(x / 1e4)})
        *out++ = value;
}

__global__ void compute(const sample *inputs, int64_t *exact, double *rounded)
{
    const size_t index = blockIdx.x * blockDim.x + threadIdx.x;
    exact_results(inputs[index], exact + index * results_per_sample);
    rounded_results(inputs[index], rounded + index * results_per_sample);
}

/* The magnitudes range widely, so that both the short and the long forms of a division run. */
std::vector<sample> draw_samples()
{
    const char *seed = getenv("RAPIDITY_TEST_SEED");
    std::mt19937_64 random(seed ? strtoull(seed, nullptr, 10) : 1);
    const auto integer = [&] { return (int64_t)random() >> (1 + random() % 63); };
    const auto real = [&] { return ldexp((double)(int64_t)(random() | 1), -50 - (int)(random() % 24)); };
    std::vector<sample> drawn(samples);
    for (sample &each : drawn)
        each = {real(), real(), integer(), integer()};
    return drawn;
}

void check_arithmetic()
{
    const std::vector<sample> inputs = draw_samples();
    std::vector<int64_t> exact((size_t)samples * results_per_sample);
    std::vector<double> rounded(exact.size());
    int64_t *device_exact = on_device(exact);
    double *device_rounded = on_device(rounded);
    launch(compute, samples / 128, 128, on_device(inputs), device_exact, device_rounded);
    for (size_t index = 0; index < samples; index++) {
        exact_results(inputs[index], &exact[index * results_per_sample]);
        rounded_results(inputs[index], &rounded[index * results_per_sample]);
    }
    const std::vector<int64_t> found_exact = on_host(device_exact, exact.size());
    const std::vector<double> found_rounded = on_host(device_rounded, rounded.size());
    for (size_t at = 0; at < exact.size(); at++) {
        const std::string which = " result " + std::to_string(at % results_per_sample);
        require(found_exact[at] == exact[at], "exact" + which);
        /* CUDA's functions are within 2 units in the last place, and the host's within 4. */
        require(fabs(found_rounded[at] - rounded[at]) <= 6 * 0x1p-52 * fabs(rounded[at]), "rounded" + which);
    }
}

enum { COLLECTIVES = 10 };

/* The last warp of the block is not whole, and shuffles only among those lanes that exist. */
__global__ void work_together(int *out, int *sums)
{
    const int thread = (int)((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x),
              lane = thread % 32;
    out += (ptrdiff_t)(blockIdx.y * blockDim.x * blockDim.y * blockDim.z + thread) * COLLECTIVES;
    *out++ = __shfl_sync(whole_warp, thread, lane + 3, 8);
    *out++ = __shfl_up_sync(whole_warp, thread, 2, 16);
    *out++ = __shfl_down_sync(whole_warp, thread, 5, 16);
    *out++ = __shfl_xor_sync(whole_warp, thread, 6);
    *out++ = __popc(__ballot_sync(whole_warp, thread % 3 == 0));
    *out++ = __all_sync(whole_warp, thread < 40);
    *out++ = __any_sync(whole_warp, thread == 40);
    *out++ = __syncthreads_or(thread == 47);
    *out++ = __syncthreads_and(thread != 47);
    *out++ = __clz(thread);
    atomicAdd(&sums[0], thread);
    atomicMin(&sums[1], -thread);
    atomicMax(&sums[2], thread - 9);
    atomicAdd(&sums[4], atomicCAS(&sums[3], 0, 7) == 0);
    atomicAdd(&sums[6], atomicExch(&sums[5], 1));
}

void check_collectives()
{
    constexpr int threads = 48;
    int *out = on_device(std::vector<int>((size_t)2 * threads * COLLECTIVES)),
        *sums = on_device(std::vector<int>(7));
    launch(work_together, dim3(1, 2), dim3(4, 6, 2), out, sums);
    const std::vector<int> found = on_host(out, (size_t)2 * threads * COLLECTIVES);
    for (int index = 0; index < 2 * threads; index++) {
        const int t = index % threads;
        const int expected[COLLECTIVES] = {t / 8 * 8 + (t + 3) % 8,
                                           t % 16 >= 2 ? t - 2 : t,
                                           t % 16 < 11 ? t + 5 : t,
                                           t ^ 6,
                                           t < 32 ? 11 : 5,
                                           t < 32,
                                           t >= 32,
                                           1,
                                           0,
                                           t ? 31 - ilogb(t) : 32};
        require(std::equal(expected, expected + COLLECTIVES, &found[(size_t)index * COLLECTIVES]),
                "a collective in thread " + std::to_string(t));
    }
    require(on_host(sums, 7) == std::vector<int>{47 * 48, -47, 38, 7, 1, 1, 95}, "an atomic operation");
}

} // namespace

bool run_instructions(const std::string &name)
{
    if (name == "arithmetic")
        check_arithmetic();
    if (name == "collectives")
        check_collectives();
    return name == "arithmetic" || name == "collectives";
}
