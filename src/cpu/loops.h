/* loops.h: what the compilers are told about loops. */
#pragma once

/* Precedes a loop whose iterations do not depend on one another, so that it may be vectorised. */
#ifdef __clang__
#define RP_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
/* Clang takes that for a demand, and would warn of each loop that it leaves as it is. */
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define RP_INDEPENDENT _Pragma("GCC ivdep")
#endif
