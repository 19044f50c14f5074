/* built_for.h: the x86 extensions that the compiler was allowed to use. */
#pragma once

/* Each extension's name for __builtin_cpu_supports, and the macro that is 1 if the compiler may use it. */
#define RP_CPU_EXTENSIONS(X)                                                                                 \
    X("sse4.2", __SSE4_2__)                                                                                  \
    X("popcnt", __POPCNT__)                                                                                  \
    X("avx", __AVX__)                                                                                        \
    X("avx2", __AVX2__)                                                                                      \
    X("fma", __FMA__)                                                                                        \
    X("fma4", __FMA4__)                                                                                      \
    X("bmi", __BMI__)                                                                                        \
    X("bmi2", __BMI2__)                                                                                      \
    X("gfni", __GFNI__)                                                                                      \
    X("avx512f", __AVX512F__)                                                                                \
    X("avx512bw", __AVX512BW__)                                                                              \
    X("avx512cd", __AVX512CD__)                                                                              \
    X("avx512dq", __AVX512DQ__)                                                                              \
    X("avx512vl", __AVX512VL__)                                                                              \
    X("avx512vbmi", __AVX512VBMI__)                                                                          \
    X("avx512vbmi2", __AVX512VBMI2__)                                                                        \
    X("avx512vnni", __AVX512VNNI__)                                                                          \
    X("avx512bitalg", __AVX512BITALG__)                                                                      \
    X("avx512vpopcntdq", __AVX512VPOPCNTDQ__)

/* What each of those macros expands to in the tuned code. It is data, since main reads it before any tuned
 * code may run. */
extern const char *const rp_built_for[];
