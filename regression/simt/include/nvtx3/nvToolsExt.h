/* nvToolsExt.h: the shim's profiler ranges, which it only checks for balance. */
#pragma once

int nvtxRangePushA(const char *name);
int nvtxRangePop();
