/* lanes.h: the width of the CPU's vectors in this build, and the sizes that follow from it. */
#pragma once

#if defined(__AVX512DQ__)
#define RP_DOUBLE_LANES 8
#define RP_SINGLE_LANES 16
#elif defined(__AVX__)
#define RP_DOUBLE_LANES 4
#define RP_SINGLE_LANES 8
#else
#define RP_DOUBLE_LANES 2
#define RP_SINGLE_LANES 4
#endif

/* The most bins in a tile of the CPU back end. In 3D it is 8 x 8 lines of at least one vector. */
#define RP_BINS_FOR(lanes) ((lanes) > 8 ? 64 * (lanes) : 512)
