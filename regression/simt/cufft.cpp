/* cufft.cpp: cuFFT's advanced layout, which is also FFTW's. */
#include "shim.h"

#include <cufft.h>
#include <fftw3.h>

struct simt_fft_plan {
    cufftType type;
    int rank, batch;
    int lengths[3], sides[2][3], stride[2], distance[2];
};

cufftResult cufftCreate(cufftHandle *plan)
{
    *plan = new simt_fft_plan();
    return CUFFT_SUCCESS;
}

/* NOLINTBEGIN(readability-non-const-parameter): the signature is cuFFT's. */
cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *lengths, long long *in_sides,
                                long long in_stride, long long in_distance, long long *out_sides,
                                long long out_stride, long long out_distance, cufftType type, long long batch,
                                size_t *work_bytes)
{
    if (rank < 1 || rank > 3 || batch < 1)
        return CUFFT_INVALID_VALUE;
    *plan = {type,
             rank,
             (int)batch,
             {},
             {},
             {(int)in_stride, (int)out_stride},
             {(int)in_distance, (int)out_distance}};
    for (int axis = 0; axis < rank; axis++) {
        plan->lengths[axis] = (int)lengths[axis];
        plan->sides[0][axis] = (int)in_sides[axis];
        plan->sides[1][axis] = (int)out_sides[axis];
    }
    *work_bytes = 0;
    return CUFFT_SUCCESS;
}
/* NOLINTEND(readability-non-const-parameter) */

cufftResult cufftDestroy(cufftHandle plan)
{
    delete plan;
    return CUFFT_SUCCESS;
}

/* cuFFT wants even real data aligned like complex numbers. */
template <class Planner, class In, class Out, class... Direction>
static cufftResult execute(Planner planner, cufftHandle plan, cufftType type, In *in, Out *out,
                           Direction... direction)
{
    if (plan->type != type || reinterpret_cast<uintptr_t>(in) % sizeof(cufftDoubleComplex) != 0)
        return CUFFT_INVALID_VALUE;
    const simt::device_access access;
    fftw_plan work = planner(plan->rank, plan->lengths, plan->batch, in, plan->sides[0], plan->stride[0],
                             plan->distance[0], out, plan->sides[1], plan->stride[1], plan->distance[1],
                             direction..., FFTW_ESTIMATE);
    fftw_execute(work);
    fftw_destroy_plan(work);
    return CUFFT_SUCCESS;
}

static fftw_complex *for_fftw(cufftDoubleComplex *entries)
{
    return reinterpret_cast<fftw_complex *>(entries);
}

cufftResult cufftExecD2Z(cufftHandle plan, double *in, cufftDoubleComplex *out)
{
    return execute(fftw_plan_many_dft_r2c, plan, CUFFT_D2Z, in, for_fftw(out));
}

cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex *in, double *out)
{
    return execute(fftw_plan_many_dft_c2r, plan, CUFFT_Z2D, for_fftw(in), out);
}

cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex *in, cufftDoubleComplex *out, int direction)
{
    return execute(fftw_plan_many_dft, plan, CUFFT_Z2Z, for_fftw(in), for_fftw(out), direction);
}

void *simt::find_in_cufft(const char *name)
{
#define RETURN_IF_NAMED(function)                                                                            \
    if (strcmp(name, #function) == 0)                                                                        \
        return reinterpret_cast<void *>(function);
    RETURN_IF_NAMED(cufftCreate)
    RETURN_IF_NAMED(cufftMakePlanMany64)
    RETURN_IF_NAMED(cufftDestroy)
    RETURN_IF_NAMED(cufftExecD2Z)
    RETURN_IF_NAMED(cufftExecZ2D)
    RETURN_IF_NAMED(cufftExecZ2Z)
    return nullptr;
}
