/* spectral.h: the CPU's table of transforms. */
#pragma once
#include "rapidity/spectral.h"

extern const rp_spectral_kernels rp_cpu_spectral_kernels;
