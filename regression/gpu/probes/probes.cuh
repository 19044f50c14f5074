/* probes.cuh: small CUDA programs that test the PTX interpreter itself. test_interpreter.py runs them. */
#pragma once
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string>
#include <vector>

constexpr unsigned whole_warp = 0xffffffffU;

/* Each returns whether it knows the name. A wrong result ends the program with exit code 1. */
bool run_fault(const std::string &name, bool is_planted);
bool run_instructions(const std::string &name);
bool run_pattern(const std::string &name);

inline void require(bool holds, const std::string &what)
{
    if (holds)
        return;
    fprintf(stderr, "wrong: %s\n", what.c_str());
    exit(1);
}

template <class Item> Item *on_device(const std::vector<Item> &items)
{
    Item *copy = nullptr;
    require(cudaMalloc(&copy, items.size() * sizeof(Item)) == cudaSuccess, "cudaMalloc");
    cudaMemcpy(copy, items.data(), items.size() * sizeof(Item), cudaMemcpyHostToDevice);
    return copy;
}

template <class Item> std::vector<Item> on_host(const Item *items, size_t count)
{
    std::vector<Item> copy(count);
    cudaMemcpy(copy.data(), items, count * sizeof(Item), cudaMemcpyDeviceToHost);
    return copy;
}

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, Arguments... arguments)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = blocks;
    config.blockDim = threads;
    require(cudaLaunchKernelEx(&config, kernel, arguments...) == cudaSuccess, "a launch");
}
