/* threads.cpp: the threads of a block, as fibers on x86-64.
 *
 * A thread runs until it ends or has to wait. One warp at a time runs as far ahead as it may, so a missing
 * barrier changes the result; ThreadSanitizer, if it is built in, also names the line. */
#include "shim.h"

#include <sanitizer/asan_interface.h>
#include <sanitizer/tsan_interface.h>
#include <stdlib.h>
#include <sys/mman.h>

/* The back end declares it as extern __shared__. */
alignas(16) thread_local double rp_shared_memory[simt::MAX_SHARED_BYTES / sizeof(double)];

/* Saves the registers that a call preserves on this stack, and takes them from the other. */
extern "C" void simt_switch_stacks(void **save, void *resume);
asm(".pushsection .text\n"
    "simt_switch_stacks:\n"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n"
    ".popsection");

namespace
{

enum { WARP = 32, MAX_THREADS = 1024, STACK_BYTES = 256 << 10, PAGE = 4096 };
enum thread_state { READY, AT_WARP_BARRIER, AT_BLOCK_BARRIER, FINISHED };

struct context {
    void *stack_pointer;
    void *race_detector;
};

struct cuda_thread {
    context fiber;
    thread_state state;
    int barrier_place;
    uint64_t offered; /* a vote, or a value for the warp */
};

cuda_thread threads[MAX_THREADS];
context scheduler;
const simt::kernel_call *current_call;
unsigned current_block, current_thread;
uint64_t warp_values[WARP]; /* of the warp that was last released */
bool block_vote;
uint64_t random_state = getenv("SIMT_SEED") ? strtoull(getenv("SIMT_SEED"), nullptr, 10) : 1;

/* Addresses by which ThreadSanitizer learns what happens before what. Two barriers take turns, since a
 * thread may reach the next before another has left this one. */
char block_start, block_end, block_barriers[2], warp_barriers[MAX_THREADS / WARP][2];
unsigned block_phase, warp_phases[MAX_THREADS / WARP];

#ifdef SIMT_FINDS_RACES
void publish(char *event)
{
    __tsan_release(event);
}

void observe(char *event)
{
    __tsan_acquire(event);
}

void switch_to(context *from, context *to)
{
    from->race_detector = __tsan_get_current_fiber();
    if (!to->race_detector)
        to->race_detector = __tsan_create_fiber(0);
    __tsan_switch_to_fiber(to->race_detector, __tsan_switch_to_fiber_no_sync);
    simt_switch_stacks(&from->stack_pointer, to->stack_pointer);
}
#else
void publish(const char * /*event*/)
{
}

void observe(const char * /*event*/)
{
}

void switch_to(context *from, context *to)
{
    simt_switch_stacks(&from->stack_pointer, to->stack_pointer);
}
#endif

unsigned random_below(unsigned limit)
{
    random_state = random_state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)((random_state >> 32) * limit >> 32);
}

/* Calls visit with each of [0, count), in steps of a prime that is larger than any count. */
template <class Visit> void in_random_order(unsigned count, Visit visit)
{
    static const uint64_t primes[] = {2147483659, 2654435761, 3266489917, 4294967291};
    if (count == 0)
        return;
    const unsigned step = (unsigned)(primes[random_below(RP_LENGTH(primes))] % count);
    unsigned number = random_below(count);
    for (unsigned turn = 0; turn < count; turn++) {
        visit(number);
        number += number + step < count ? step : step - count;
    }
}

void wait_in(thread_state state)
{
    threads[current_thread].state = state;
    switch_to(&threads[current_thread].fiber, &scheduler);
}

[[noreturn]] void serve_launches()
{
    for (;;) {
        observe(&block_start);
        current_call->run(*current_call);
        publish(&block_end);
        wait_in(FINISHED);
    }
}

void create_fiber(context *fiber, unsigned thread)
{
    void *stack = mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack, PAGE, PROT_NONE) != 0)
        simt::fail("no memory for a thread's stack");
    /* Staggered tops keep the stacks in different sets of the cache. */
    void **top = static_cast<void **>(stack) + (STACK_BYTES - thread % 64 * 64) / sizeof(void *);
    top[-2] = reinterpret_cast<void *>(serve_launches);
    fiber->stack_pointer = top - 8; /* below it, the six registers */
}

/* Runs a warp until all its threads have finished or wait for the block. */
void run_warp(unsigned warp)
{
    cuda_thread *lanes = threads + (size_t)warp * WARP;
    for (;;) {
        int waiting = 0;
        in_random_order(WARP, [&](unsigned lane) {
            if (lanes[lane].state == READY) {
                current_thread = warp * WARP + lane;
                switch_to(&scheduler, &lanes[lane].fiber);
            }
            waiting += lanes[lane].state == AT_WARP_BARRIER ? 1 : 0;
        });
        if (waiting == 0)
            return;
        if (waiting < WARP)
            simt::fail("only a part of a warp reached a warp-wide operation");
        warp_phases[warp]++;
        for (int lane = 0; lane < WARP; lane++) {
            warp_values[lane] = lanes[lane].offered;
            lanes[lane].state = READY;
        }
    }
}

/* Returns false if the block has finished. */
bool release_block(unsigned thread_count)
{
    const thread_state state = threads[0].state;
    block_vote = false;
    block_phase++;
    for (cuda_thread *thread = threads; thread < threads + thread_count; thread++) {
        if (thread->state != state ||
            (state != FINISHED && thread->barrier_place != threads[0].barrier_place))
            simt::fail("the threads of a block did not all reach the same barrier");
        block_vote = block_vote || thread->offered != 0;
        thread->state = READY;
    }
    return state != FINISHED;
}

void wait_for_warp(unsigned mask, uint64_t value)
{
    if (mask != ~0U)
        simt::fail("the shim has operations on whole warps only");
    threads[current_thread].offered = value;
    wait_in(AT_WARP_BARRIER);
}

} // namespace

unsigned simt::thread_number()
{
    return current_thread;
}

unsigned simt::block_number()
{
    return current_block;
}

bool simt::barrier(bool vote, int place)
{
    char *event = &block_barriers[block_phase % 2];
    threads[current_thread].offered = vote ? 1 : 0;
    threads[current_thread].barrier_place = place;
    publish(event);
    wait_in(AT_BLOCK_BARRIER);
    observe(event);
    return block_vote;
}

void simt::warp_barrier()
{
    const unsigned warp = current_thread / WARP;
    char *event = &warp_barriers[warp][warp_phases[warp] % 2];
    publish(event);
    wait_for_warp(~0U, 0);
    observe(event);
}

bool simt::all_agree(unsigned mask, bool vote)
{
    wait_for_warp(mask, vote ? 1 : 0);
    bool all = true;
    for (const uint64_t value : warp_values)
        all = all && value != 0;
    return all;
}

uint64_t simt::exchange(unsigned mask, uint64_t value, unsigned source_lane)
{
    wait_for_warp(mask, value);
    return warp_values[source_lane];
}

void simt::run_grid(const cudaLaunchConfig_t &config, const kernel_call &call)
{
    const unsigned thread_count = config.blockDim.x;
    for (unsigned thread = 0; thread < thread_count; thread++)
        if (!threads[thread].fiber.stack_pointer)
            create_fiber(&threads[thread].fiber, thread);
    current_call = &call;
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    ASAN_POISON_MEMORY_REGION(rp_shared_memory, sizeof rp_shared_memory);
    ASAN_UNPOISON_MEMORY_REGION(rp_shared_memory, config.dynamicSmemBytes);
    in_random_order(config.gridDim.x, [&](unsigned block) {
        current_block = block;
        memset(rp_shared_memory, 0xff, config.dynamicSmemBytes);
        publish(&block_start);
        do
            in_random_order(thread_count / WARP, run_warp);
        while (release_block(thread_count));
        observe(&block_end);
    });
    current_call = nullptr;
}
