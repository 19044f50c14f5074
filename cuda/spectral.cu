/* spectral.cu: transforms through cuFFT, and the kernels over dense arrays.
 *
 * cuFFT is loaded when the first transform is planned, so that the program starts without it. It has no real
 * bases: each is a complex transform, of twice the length between walls, with a phase before and after. */
#include "runtime.cuh"

#include "rapidity/physics/pic/block_ops.h"
#include "rapidity/physics/pic/mode_ops.h"
#include "rapidity/spectral.h"

#include <cufft.h>
#include <dlfcn.h>
#include <stdlib.h>

#define TEXT_OF(number) #number
#define LIBRARY_NAME(major) "libcufft.so." TEXT_OF(major)

namespace
{

/* The complex entries of the work space of a real basis. */
constexpr int64_t batch_entries = 1 << 22;

struct cufft_library {
    void *handle;
    decltype(&cufftCreate) create;
    decltype(&cufftMakePlanMany64) make_plan;
    decltype(&cufftDestroy) destroy;
    decltype(&cufftExecD2Z) from_reals;
    decltype(&cufftExecZ2D) to_reals;
    decltype(&cufftExecZ2Z) between_complex;
};

/* The lines of all arrays along one axis, in a real basis. */
struct line_pass {
    rp_basis basis;
    int64_t length, stride, lines; /* points of a line, doubles between them, and lines in all */
    int64_t period, batch;         /* entries of a complex line, and lines at a time */
};

} // namespace

struct rp_transform {
    rp_transform_spec spec;
    cufft_library cufft;
    cufftHandle
        plans[3]; /* backward and forward from reals, one for complex entries, or one per real basis */
    int plan_count;
    line_pass passes[3];
    rp_complex *work;
};

namespace
{

void check(cufftResult result, const char *action)
{
    if (result == CUFFT_ALLOC_FAILED)
        rp_die("out of GPU memory while %s. Use more GPUs, or fewer cells.", action);
    if (result != CUFFT_SUCCESS)
        rp_die("cuFFT failed while %s, with the code %d.", action, (int)result);
}

template <class Function> void find(void *library, const char *name, Function *function)
{
    *function = library ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
    if (!*function)
        rp_die("this solver needs cuFFT on a GPU: %s. Add the CUDA Toolkit's libraries to LD_LIBRARY_PATH.",
               dlerror());
}

cufft_library load_cufft()
{
    cufft_library cufft = {};
    cufft.handle = dlopen(LIBRARY_NAME(CUFFT_VER_MAJOR), RTLD_NOW | RTLD_NODELETE);
    find(cufft.handle, "cufftCreate", &cufft.create);
    find(cufft.handle, "cufftMakePlanMany64", &cufft.make_plan);
    find(cufft.handle, "cufftDestroy", &cufft.destroy);
    find(cufft.handle, "cufftExecD2Z", &cufft.from_reals);
    find(cufft.handle, "cufftExecZ2D", &cufft.to_reals);
    find(cufft.handle, "cufftExecZ2Z", &cufft.between_complex);
    return cufft;
}

/* One side of a plan, in cuFFT's terms: the slowest axis comes first. */
struct data_layout {
    long long sides[3], stride, distance;
};

void add_plan(rp_transform *transform, cufftType type, int rank, long long *lengths, data_layout in,
              data_layout out, int64_t batch)
{
    cufftHandle *handle = &transform->plans[transform->plan_count++];
    size_t work_bytes = 0;
    check(transform->cufft.create(handle), "planning a transform");
    check(transform->cufft.make_plan(*handle, rank, lengths, in.sides, in.stride, in.distance, out.sides,
                                     out.stride, out.distance, type, batch, &work_bytes),
          "planning a transform");
}

void plan_from_reals(rp_transform *transform)
{
    const rp_transform_spec *spec = &transform->spec;
    const int rank = spec->end_axis;
    const int64_t distance = rp_transform_stride(spec, rank);
    long long lengths[3] = {};
    data_layout reals = {{}, 1, distance}, modes = {{}, 1, distance / 2};
    for (int axis = 0; axis < rank; axis++) {
        lengths[rank - 1 - axis] = spec->size[axis];
        reals.sides[rank - 1 - axis] = axis ? spec->size[axis] : rp_padded_row(spec->size[0]);
        modes.sides[rank - 1 - axis] = axis ? spec->size[axis] : rp_padded_row(spec->size[0]) / 2;
    }
    const int64_t batch = spec->count * rp_transform_stride(spec, 3) / distance;
    add_plan(transform, CUFFT_Z2D, rank, lengths, modes, reals, batch);
    add_plan(transform, CUFFT_D2Z, rank, lengths, reals, modes, batch);
}

void plan_complex_lines(rp_transform *transform, long long length, int64_t stride, int64_t distance,
                        int64_t lines)
{
    const data_layout layout = {{length}, stride, distance};
    add_plan(transform, CUFFT_Z2Z, 1, &length, layout, layout, lines);
}

void plan_real_bases(rp_transform *transform)
{
    const rp_transform_spec *spec = &transform->spec;
    int64_t entries = 0;
    for (int axis = spec->first_axis; axis < spec->end_axis; axis++) {
        line_pass &pass = transform->passes[axis];
        pass.basis = spec->bases[axis];
        pass.length = spec->size[axis];
        pass.stride = rp_transform_stride(spec, axis);
        pass.lines = spec->count * rp_transform_stride(spec, 3) / pass.length;
        pass.period = rp_basis_period(pass.basis);
        pass.batch = rp_divide_up(pass.lines, rp_divide_up(pass.lines * pass.period, batch_entries));
        plan_complex_lines(transform, pass.period, 1, pass.period, pass.batch);
        entries = rp_max(entries, pass.batch * pass.period);
    }
    transform->work = rp_cuda_array<rp_complex>(entries);
}

rp_transform *plan(const rp_transform_spec *spec)
{
    auto *transform = static_cast<rp_transform *>(rp_allocate(1, sizeof(rp_transform)));
    transform->spec = *spec;
    transform->cufft = load_cufft();
    const int64_t side_by_side = rp_transform_stride(spec, spec->first_axis) / 2;
    if (!spec->is_fourier)
        plan_real_bases(transform);
    else if (spec->first_axis == 0)
        plan_from_reals(transform);
    else
        plan_complex_lines(transform, spec->size[spec->first_axis], side_by_side, 1, side_by_side);
    return transform;
}

void destroy(rp_transform *transform)
{
    if (!transform)
        return;
    rp_cuda_check(cudaDeviceSynchronize(), "running a kernel");
    for (int index = 0; index < transform->plan_count; index++)
        check(transform->cufft.destroy(transform->plans[index]), "releasing a plan");
    rp_cuda_release(transform->work);
    dlclose(transform->cufft.handle);
    free(transform);
}

/* This thread's entry of the work space, and its place in the data if it has one. */
struct line_entry {
    int64_t n, at;
    bool is_in_work, is_in_data;

    RP_DEVICE line_entry(const line_pass &pass, int64_t first_line)
    {
        const int64_t line = first_line + rp_thread_number() / pass.period;
        n = rp_thread_number() % pass.period;
        at = (line / pass.stride * pass.length + n) * pass.stride + line % pass.stride;
        is_in_work = rp_thread_number() < pass.batch * pass.period;
        is_in_data = is_in_work && line < pass.lines && n < pass.length;
    }
};

__global__ void spread_lines(line_pass pass, int64_t first_line, const double *data, rp_complex *work)
{
    const line_entry entry(pass, first_line);
    if (!entry.is_in_work)
        return;
    double factor[2];
    rp_factor_of_point(&pass.basis, entry.n, factor);
    work[rp_thread_number()] =
        rp_scaled(entry.is_in_data ? data[entry.at] : 0.0, rp_complex_of(factor[0], factor[1]));
}

__global__ void collect_lines(line_pass pass, int64_t first_line, const rp_complex *work, double *data)
{
    const line_entry entry(pass, first_line);
    if (!entry.is_in_data)
        return;
    double weights[2];
    rp_weights_of_mode(&pass.basis, entry.n, weights);
    data[entry.at] = weights[0] * work[rp_thread_number()].re + weights[1] * work[rp_thread_number()].im;
}

void run_real_bases(const rp_transform *transform, bool forward, double *data)
{
    auto *work = reinterpret_cast<cufftDoubleComplex *>(transform->work);
    for (int index = 0; index < transform->plan_count; index++) {
        line_pass pass = transform->passes[transform->spec.first_axis + index];
        pass.basis = forward ? pass.basis : rp_inverse_basis(pass.basis);
        for (int64_t first = 0; first < pass.lines; first += pass.batch) {
            rp_launch(spread_lines, pass.batch * pass.period, pass, first, data, transform->work);
            check(transform->cufft.between_complex(transform->plans[index], work, work, CUFFT_FORWARD),
                  "transforming");
            rp_launch(collect_lines, pass.batch * pass.period, pass, first, transform->work, data);
        }
    }
}

/* The modes of one real transform, whose first axis holds only the wave numbers 0 .. length / 2. */
struct half_spectrum {
    int64_t length, rows[2], count;

    /* The planes of wave number 0 and, for an even length, length / 2 are their own mirror images. */
    __host__ __device__ int64_t mirror_planes() const
    {
        return length % 2 == 0 ? 2 : 1;
    }
};

/* Replaces a(k) by (a(k) + conj a(-k)) / 2 in the mirror planes. FFTW does so implicitly, while cuFFT's
 * result is undefined for other input. An update at infinite order breaks the symmetry at the Nyquist modes.
 */
__global__ void make_hermitian(half_spectrum spectrum, rp_complex *modes)
{
    const int64_t plane = rp_thread_number() % spectrum.mirror_planes();
    const int64_t row = rp_thread_number() / spectrum.mirror_planes();
    const int64_t ny = spectrum.rows[0], nz = spectrum.rows[1];
    const int64_t j = row % ny, k = row / ny % nz, array = row / ny / nz;
    const int64_t image = (array * nz + (nz - k) % nz) * ny + (ny - j) % ny;
    if (array >= spectrum.count || image < row)
        return;
    const int64_t row_length = rp_padded_row(spectrum.length) / 2, i = plane * (spectrum.length / 2);
    const rp_complex a = modes[row * row_length + i], b = modes[image * row_length + i];
    modes[image * row_length + i] = rp_complex_of(0.5 * (a.re + b.re), 0.5 * (b.im - a.im));
    modes[row * row_length + i] = rp_complex_of(0.5 * (a.re + b.re), 0.5 * (a.im - b.im));
}

void run_to_reals(const rp_transform *transform, double *data)
{
    const rp_transform_spec *spec = &transform->spec;
    const int rank = spec->end_axis;
    const half_spectrum spectrum = {spec->size[0],
                                    {rank > 1 ? spec->size[1] : 1, rank > 2 ? spec->size[2] : 1},
                                    spec->count * rp_transform_stride(spec, 3) /
                                        rp_transform_stride(spec, rank)};
    rp_launch(make_hermitian, spectrum.mirror_planes() * spec->size[1] * spec->size[2] * spec->count,
              spectrum, reinterpret_cast<rp_complex *>(data));
    check(transform->cufft.to_reals(transform->plans[0], reinterpret_cast<cufftDoubleComplex *>(data), data),
          "transforming");
}

void run(const rp_transform *transform, bool forward, double *data, int components, int64_t component_stride)
{
    const cufft_library &cufft = transform->cufft;
    for (int component = 0; component < components; component++, data += component_stride) {
        auto *modes = reinterpret_cast<cufftDoubleComplex *>(data);
        if (!transform->spec.is_fourier)
            run_real_bases(transform, forward, data);
        else if (transform->spec.first_axis > 0)
            check(cufft.between_complex(transform->plans[0], modes, modes,
                                        forward ? CUFFT_FORWARD : CUFFT_INVERSE),
                  "transforming");
        else if (forward)
            check(cufft.from_reals(transform->plans[1], data, modes), "transforming");
        else
            run_to_reals(transform, data);
    }
}

template <rp_mode_op_kind chosen>
__global__ void apply_to_mode(const __grid_constant__ rp_mode_arrays arrays,
                              const __grid_constant__ rp_mode_op op)
{
    if (rp_thread_number() >= arrays.count * rp_mode_count(&arrays))
        return;
    rp_mode_site site = {arrays.modes + 2 * rp_thread_number(),
                         arrays.component_stride,
                         rp_thread_number() % rp_mode_count(&arrays),
                         1,
                         1.0,
                         {}};
    const int64_t row = site.entry / arrays.size[0];
    rp_look_up_axes(&arrays, (int)(site.entry % arrays.size[0]), (int)(row % arrays.size[1]),
                    (int)(row / arrays.size[1]), 0, &site);
    const rp_mode_view mode = rp_view_of_mode(&arrays, &site);
#define RUN_IF_CHOSEN(kind, function)                                                                        \
    if constexpr (chosen == (kind))                                                                          \
        function(&op, &site, &mode);
    RP_MODE_OPS(RUN_IF_CHOSEN)
#undef RUN_IF_CHOSEN
}

void apply_to_modes(const rp_transform *, const rp_mode_arrays *arrays, const rp_mode_op *op)
{
#define KERNEL_OF(kind, function) apply_to_mode<kind>,
    void (*const kernels[])(rp_mode_arrays, rp_mode_op) = {RP_MODE_OPS(KERNEL_OF)};
#undef KERNEL_OF
    rp_launch(kernels[op->kind], arrays->count * rp_mode_count(arrays), *arrays, *op);
}

template <rp_block_op_kind chosen> __global__ void apply_to_block(const __grid_constant__ rp_block_op op)
{
    const int64_t row = rp_thread_number() / op.size[0], plane = row / op.size[1];
    if (plane >= op.size[2])
        return;
#define RUN_IF_CHOSEN(kind, function)                                                                        \
    if constexpr (chosen == (kind))                                                                          \
        function(&op, (int)(rp_thread_number() % op.size[0]), (int)(row % op.size[1]), (int)plane);
    RP_BLOCK_OPS(RUN_IF_CHOSEN)
#undef RUN_IF_CHOSEN
}

void apply(const rp_block_op *op)
{
#define KERNEL_OF(kind, function) apply_to_block<kind>,
    void (*const kernels[])(rp_block_op) = {RP_BLOCK_OPS(KERNEL_OF)};
#undef KERNEL_OF
    rp_launch(kernels[op->kind], rp_entry_of(op, 0, 0, op->size[2]), *op);
}

} // namespace

const rp_spectral_kernels rp_cuda_spectral_kernels = {plan, destroy, run, apply_to_modes, apply};
