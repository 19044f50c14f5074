/* cufft.cpp: stands in for cuFFT. FFTW does the work, as the two share their advanced layout, but the input
 * must meet cuFFT's stricter terms. */
#include "device.h"

#include <complex>
#include <cstring>
#include <cufft.h>
#include <dlfcn.h>
#include <fftw3.h>

using namespace ptx;

namespace
{

using complex = std::complex<double>;

/* The input or the output of a plan. The slowest axis comes first. */
struct layout {
    std::vector<int> sides;
    int stride = 1, distance = 0;

    /* Of an entry, in entries. `place` counts through the given lengths, the last of them fastest. */
    int64_t offset(int array, int64_t place, const std::vector<int> &lengths) const
    {
        int64_t at = 0, step = stride;
        for (size_t axis = lengths.size(); axis-- > 0; place /= lengths[axis], step *= sides[axis])
            at += place % lengths[axis] * step;
        return at + (int64_t)array * distance;
    }
};

struct plan {
    cufftType type = CUFFT_Z2Z;
    std::vector<int> lengths;
    int batch = 0;
    layout in, out;

    /* The complex side of a real transform holds only half of the last axis. */
    std::vector<int> stored_lengths(bool is_input) const
    {
        std::vector<int> stored = lengths;
        if (type == (is_input ? CUFFT_Z2D : CUFFT_D2Z))
            stored.back() = stored.back() / 2 + 1;
        return stored;
    }
};

std::vector<plan> plans;

int64_t volume(const std::vector<int> &lengths)
{
    int64_t product = 1;
    for (const int length : lengths)
        product *= length;
    return product;
}

template <class Entry> Entry *entries_of(const plan &chosen, bool is_input, void *address)
{
    if (reinterpret_cast<uint64_t>(address) % sizeof(complex) != 0)
        fail("cuFFT was given data that are not aligned like complex numbers");
    const std::vector<int> lengths = chosen.stored_lengths(is_input);
    const int64_t last =
        (is_input ? chosen.in : chosen.out).offset(chosen.batch - 1, volume(lengths) - 1, lengths);
    device().transformed_bytes += chosen.batch * volume(lengths) * sizeof(Entry);
    return reinterpret_cast<Entry *>(device_bytes(address, (last + 1) * sizeof(Entry), "cuFFT"));
}

/* The place of the mode -k, for a mode whose last wave number is its own negative. */
int64_t mirror_place(int64_t place, const std::vector<int> &lengths)
{
    int64_t mirrored = place % lengths.back(), step = lengths.back();
    for (size_t axis = lengths.size() - 1; axis-- > 0; step *= lengths[axis])
        mirrored += (lengths[axis] - place / step % lengths[axis]) % lengths[axis] * step;
    return mirrored;
}

/* FFTW drops the part that is not Hermitian, but cuFFT's result is undefined. Round-off is allowed. */
void require_hermitian(const plan &chosen, const complex *modes)
{
    const std::vector<int> lengths = chosen.stored_lengths(true);
    double largest = 0.0, asymmetry = 0.0;
    for (int array = 0; array < chosen.batch; array++) {
        for (int64_t place = 0; place < volume(lengths); place++) {
            const complex mode = modes[chosen.in.offset(array, place, lengths)];
            largest = std::max(largest, std::norm(mode));
            if (2 * (place % lengths.back()) % chosen.lengths.back() != 0)
                continue;
            const complex image = modes[chosen.in.offset(array, mirror_place(place, lengths), lengths)];
            asymmetry = std::max(asymmetry, std::norm(mode - std::conj(image)));
        }
    }
    if (asymmetry > 1e-24 * largest)
        fail("the input of cufftExecZ2D is not Hermitian: its asymmetry is ", std::sqrt(asymmetry / largest),
             " of its largest mode");
}

template <class In, class Out, class Planner, class... Direction>
cufftResult execute(cufftHandle handle, cufftType type, void *in, void *out, Planner planner,
                    Direction... direction)
{
    if (handle < 0 || handle >= (int)plans.size() || plans[handle].batch == 0 || plans[handle].type != type)
        return CUFFT_INVALID_PLAN;
    const plan &chosen = plans[handle];
    stop_at_fault([&] {
        In *input = entries_of<In>(chosen, true, in);
        Out *output = entries_of<Out>(chosen, false, out);
        if (type == CUFFT_Z2D)
            require_hermitian(chosen, reinterpret_cast<const complex *>(input));
        fftw_plan work = planner((int)chosen.lengths.size(), chosen.lengths.data(), chosen.batch, input,
                                 chosen.in.sides.data(), chosen.in.stride, chosen.in.distance, output,
                                 chosen.out.sides.data(), chosen.out.stride, chosen.out.distance,
                                 direction..., FFTW_ESTIMATE);
        if (!work)
            fail("FFTW has no plan for a transform of cuFFT");
        fftw_execute(work);
        fftw_destroy_plan(work);
    });
    device().transforms++;
    device().may_be_busy = true;
    return CUFFT_SUCCESS;
}

} // namespace

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name,readability-non-const-parameter):
 * the signatures are cuFFT's and the linker's. */
extern "C" {

/* The back end loads cuFFT by name. It gets the program itself, which exports the functions below. */
void *__real_dlopen(const char *name, int flags);
void *__wrap_dlopen(const char *name, int flags)
{
    return __real_dlopen(name && strstr(name, "libcufft") ? nullptr : name, flags);
}

cufftResult cufftCreate(cufftHandle *handle)
{
    *handle = (cufftHandle)plans.size();
    plans.emplace_back();
    return CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long *lengths, long long *in_sides,
                                long long in_stride, long long in_distance, long long *out_sides,
                                long long out_stride, long long out_distance, cufftType type, long long batch,
                                size_t *work_bytes)
{
    if (rank < 1 || rank > 3 || batch < 1)
        return CUFFT_INVALID_VALUE;
    plans.at(handle) = {type,
                        {lengths, lengths + rank},
                        (int)batch,
                        {{in_sides, in_sides + rank}, (int)in_stride, (int)in_distance},
                        {{out_sides, out_sides + rank}, (int)out_stride, (int)out_distance}};
    *work_bytes = 0;
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle)
{
    plans.at(handle) = {};
    return CUFFT_SUCCESS;
}

cufftResult cufftExecD2Z(cufftHandle handle, double *in, cufftDoubleComplex *out)
{
    return execute<double, fftw_complex>(handle, CUFFT_D2Z, in, out, fftw_plan_many_dft_r2c);
}

cufftResult cufftExecZ2D(cufftHandle handle, cufftDoubleComplex *in, double *out)
{
    return execute<fftw_complex, double>(handle, CUFFT_Z2D, in, out, fftw_plan_many_dft_c2r);
}

cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex *in, cufftDoubleComplex *out, int direction)
{
    return execute<fftw_complex, fftw_complex>(handle, CUFFT_Z2Z, in, out, fftw_plan_many_dft, direction);
}
}
/* NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
 */
