/* tidy_cuda.h: lets clang-tidy read a .cu file as plain C++. It declares what only nvcc knows by itself. */
#pragma once
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <math.h>
#include <string.h>

#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__
#undef __shared__
#define __shared__ thread_local /* static storage, in a form that may follow `extern` */
#define __noinline__

template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute name, int value)
{
    return cudaFuncSetAttribute(reinterpret_cast<const void *>(kernel), name, value);
}

void __syncthreads();
int __syncthreads_or(int predicate);
int __syncthreads_and(int predicate);
void __syncwarp(unsigned mask = 0xffffffffU);
int __all_sync(unsigned mask, int predicate);
int __any_sync(unsigned mask, int predicate);
unsigned __ballot_sync(unsigned mask, int predicate);
int __popc(unsigned bits);
int __clz(int bits);
int __ffs(int bits);
unsigned __match_any_sync(unsigned mask, unsigned value);
long long __double_as_longlong(double value);
double rsqrt(double value);
void *__cvta_global_to_generic(size_t address);
void *__cvta_shared_to_generic(size_t address);
size_t __cvta_generic_to_shared(const void *address);
unsigned __isGlobal(const void *address);
unsigned __isShared(const void *address);
void __trap();
template <class Value> Value min(Value a, Value b);
template <class Value> Value __shfl_sync(unsigned mask, Value value, int lane, int width = 32);
template <class Value> Value __shfl_xor_sync(unsigned mask, Value value, int lanes, int width = 32);
template <class Value> Value __shfl_up_sync(unsigned mask, Value value, unsigned distance, int width = 32);
template <class Value> Value __shfl_down_sync(unsigned mask, Value value, unsigned distance, int width = 32);
template <class Value> Value __ldg(const Value *address);
template <class Value, class Operand> Value atomicAdd(Value *address, Operand operand);
template <class Value, class Operand> Value atomicMin(Value *address, Operand operand);
template <class Value, class Operand> Value atomicMax(Value *address, Operand operand);
template <class Value, class Operand> Value atomicExch(Value *address, Operand operand);
template <class Value> Value atomicCAS(Value *address, Value expected, Value replacement);
