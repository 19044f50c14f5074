/* cufft.h: as much of cuFFT as the back end uses, and the loader that finds it. FFTW does the work. */
#pragma once
#include <dlfcn.h>
#include <stddef.h>

#define CUFFT_VER_MAJOR 0
#define CUFFT_FORWARD (-1)
#define CUFFT_INVERSE 1

enum cufftResult { CUFFT_SUCCESS, CUFFT_ALLOC_FAILED, CUFFT_INVALID_VALUE };
enum cufftType { CUFFT_D2Z, CUFFT_Z2D, CUFFT_Z2Z };

struct cufftDoubleComplex {
    double x, y;
};

typedef struct simt_fft_plan *cufftHandle;

cufftResult cufftCreate(cufftHandle *plan);
cufftResult cufftMakePlanMany64(cufftHandle plan, int rank, long long *lengths, long long *in_sides,
                                long long in_stride, long long in_distance, long long *out_sides,
                                long long out_stride, long long out_distance, cufftType type, long long batch,
                                size_t *work_bytes);
cufftResult cufftDestroy(cufftHandle plan);
cufftResult cufftExecD2Z(cufftHandle plan, double *in, cufftDoubleComplex *out);
cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex *in, double *out);
cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex *in, cufftDoubleComplex *out, int direction);

namespace simt
{
void *find_in_cufft(const char *name);
}

#define dlopen(name, flags) dlopen(nullptr, (flags))
#define dlsym(library, name) simt::find_in_cufft(name)
