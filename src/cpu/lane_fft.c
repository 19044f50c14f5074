/* lane_fft.c: Cooley and Tukey's transform with mixed radices, by decimation in frequency. Its
 * transpose, which runs the sweeps backwards, is decimation in time.
 *
 * With one line in each lane, a butterfly needs no shuffle, and takes the whole width of the machine's
 * vectors. FFTW vectorises within a line instead, and its usual builds lack AVX-512 and fused multiply-adds,
 * which makes it several times slower on batches of short lines. It still takes the lengths with a large
 * prime factor. */
#include "lane_fft.h"

#include "rapidity/constants.h"
#include "rapidity/fftw.h"

#include <stdlib.h>

/* A butterfly of an odd radix costs its square, so above this one FFTW's use of Rader's algorithm is faster.
 */
enum { LARGEST_RADIX = 127, MOST_STAGES = 31, LINE_DOUBLES = 8 };

/* One sweep over the lines. It cuts them into blocks of radix * span entries, and each block into `radix`
 * shorter ones. */
typedef struct {
    int radix, span;
    double (*twiddles)[2]; /* [span][radix] */
    double (*roots)[2];    /* [radix / 2][radix / 2], for an odd radix */
} stage;

struct rp_lane_fft {
    int length, stage_count;
    stage stages[MOST_STAGES];
    fftw_plan fftw; /* in place of the stages, or NULL */
    int *places[2]; /* backward, forward */
};

/* The angle is taken to the nearest quarter turn, which keeps it small and the quarter turns exact. */
void rp_root_of_unity(int64_t turns, int64_t period, double root[2])
{
    const int64_t quarters = (8 * (turns % period) + period) / (2 * period);
    const double angle = 0.5 * RP_PI * (double)(4 * (turns % period) - quarters * period) / (double)period;
    const double cycle[4] = {cos(angle), -sin(angle), -cos(angle), sin(angle)};
    root[0] = cycle[quarters % 4];
    root[1] = cycle[(quarters + 1) % 4];
}

/* Powers of two come first, and the largest prime last, where there are no twiddle factors. A radix of 16
 * would overflow the registers. */
static int first_radix(int length)
{
    const int twos = length & -length;
    if (twos > 1)
        return twos == 16 ? 4 : (int)rp_min(twos, 8);
    for (int factor = 3; factor <= length / factor; factor += 2)
        if (length % factor == 0)
            return factor;
    return length;
}

static bool has_large_factor(int length)
{
    while (length > 1 && first_radix(length) <= LARGEST_RADIX)
        length /= first_radix(length);
    return length > 1;
}

static stage plan_stage(int block)
{
    const int radix = first_radix(block), half = radix % 2 ? radix / 2 : 0;
    const stage plan = {radix, block / radix, rp_allocate(block, sizeof *plan.twiddles),
                        rp_allocate((int64_t)half * half, sizeof *plan.roots)};
    for (int i = 0; i < block; i++)
        rp_root_of_unity((int64_t)(i / radix) * (i % radix), block, plan.twiddles[i]);
    for (int i = 0; i < half * half; i++)
        rp_root_of_unity((int64_t)(i / half + 1) * (i % half + 1), radix, plan.roots[i]);
    return plan;
}

/* The plan is estimated, never timed, so that it is the same in every run. */
static fftw_plan plan_with_fftw(int length)
{
    const fftw_iodim line = {length, 2 * RP_LANES, 2 * RP_LANES}, lanes = {RP_LANES, 1, 1};
    double *re = rp_allocate_aligned(length, sizeof(rp_complex)), *im = re + RP_LANES;
    fftw_plan plan = fftw_plan_guru_split_dft(1, &line, 1, &lanes, re, im, re, im, FFTW_ESTIMATE);
    free(re);
    return rp_checked_plan(plan, length);
}

/* The stages reverse the digits of a result's number. */
static int place_of(const rp_lane_fft *fft, int result)
{
    int place = 0;
    for (const stage *each = fft->stages; each < fft->stages + fft->stage_count; each++) {
        place += result % each->radix * each->span;
        result /= each->radix;
    }
    return place + result;
}

rp_lane_fft *rp_lane_fft_create(int length)
{
    rp_lane_fft *fft = rp_allocate(1, sizeof *fft);
    fft->length = length;
    fft->fftw = has_large_factor(length) ? plan_with_fftw(length) : NULL;
    for (int block = length; !fft->fftw && block > 1; block /= first_radix(block))
        fft->stages[fft->stage_count++] = plan_stage(block);
    for (int forward = 0; forward < 2; forward++) {
        fft->places[forward] = rp_allocate(length, sizeof(int));
        for (int k = 0; k < length; k++)
            fft->places[forward][k] = place_of(fft, forward ? k : (length - k) % length);
    }
    return fft;
}

void rp_lane_fft_destroy(rp_lane_fft *fft)
{
    if (!fft)
        return;
    for (int i = 0; i < fft->stage_count; i++) {
        free(fft->stages[i].twiddles);
        free(fft->stages[i].roots);
    }
    if (fft->fftw)
        fftw_destroy_plan(fft->fftw);
    free(fft->places[0]);
    free(fft->places[1]);
    free(fft);
}

const int *rp_lane_fft_places(const rp_lane_fft *fft, bool forward)
{
    return fft->places[forward];
}

/* The entries of one butterfly, and their twiddle factors; those are NULL where all are 1. */
typedef struct {
    rp_complex *first;
    int64_t span;
    double (*twiddles)[2];
    bool is_transposed; /* the factors are for the entries, and not for the results */
} butterfly;

RP_HD rp_complex twiddled(butterfly at, int index, rp_complex value)
{
    if (!at.twiddles || index == 0)
        return value;
    return rp_times(value, rp_complex_splat(at.twiddles[index][0], at.twiddles[index][1]));
}

RP_HD rp_complex entry_of(butterfly at, int entry)
{
    return at.is_transposed ? twiddled(at, entry, at.first[entry * at.span]) : at.first[entry * at.span];
}

RP_HD void put_result(butterfly at, int result, rp_complex value)
{
    at.first[result * at.span] = at.is_transposed ? value : twiddled(at, result, value);
}

/* Returns (a - b) exp(-2 pi i eighths / 8), for less than half a turn. */
RP_HD rp_complex turned_difference(rp_complex a, rp_complex b, int eighths)
{
    const rp_complex z = eighths < 2 ? rp_minus(a, b) : rp_complex_of(a.im - b.im, b.re - a.re);
    return eighths % 2 ? rp_scaled(rp_splat(M_SQRT1_2), rp_complex_of(z.re + z.im, z.im - z.re)) : z;
}

/* The transform of 2, 4 or 8 entries, which is unrolled into the registers. */
RP_HD void even_butterfly(butterfly at, int radix)
{
    static const int reversed[8] = {0, 4, 2, 6, 1, 5, 3, 7};
    rp_complex x[8];
    RP_UNROLLED(i, radix)
        x[i] = entry_of(at, i);
    RP_UNROLLED(level, __builtin_ctz((unsigned)radix)) {
        const int half = radix >> (level + 1);
        RP_UNROLLED(i, radix)
            if (!(i & half)) {
                const rp_complex a = x[i], b = x[i + half];
                x[i] = rp_plus(a, b);
                x[i + half] = turned_difference(a, b, (i * 8 << level) / radix % 4);
            }
    }
    RP_UNROLLED(i, radix)
        put_result(at, reversed[i] * radix / 8, x[i]);
}

/* The transform of an odd number of entries. The sums of opposite entries meet only cosines and their
 * differences only sines, and opposite results share those products. */
RP_HD void odd_butterfly(butterfly at, int radix, double (*roots)[2])
{
    const int half = radix / 2;
    const rp_complex first = *at.first;
    rp_complex sums[LARGEST_RADIX / 2], differences[LARGEST_RADIX / 2], total = first;
    RP_UNROLLED(i, half) {
        const rp_complex a = entry_of(at, i + 1), b = entry_of(at, radix - 1 - i);
        sums[i] = rp_plus(a, b);
        differences[i] = rp_complex_of(b.im - a.im, a.re - b.re); /* i (a - b) */
        total = rp_plus(total, sums[i]);
    }
    put_result(at, 0, total);
    for (int k = 0; k < half; k++, roots += half) {
        rp_complex even = first, odd = rp_complex_splat(-0.0, -0.0);
        RP_UNROLLED(i, half) {
            even = rp_plus(even, rp_scaled(rp_splat(roots[i][0]), sums[i]));
            odd = rp_plus(odd, rp_scaled(rp_splat(roots[i][1]), differences[i]));
        }
        put_result(at, k + 1, rp_plus(even, odd));
        put_result(at, radix - 1 - k, rp_minus(even, odd));
    }
}

RP_HD void run_butterfly(const stage *plan, int radix, bool is_odd, butterfly at)
{
    if (is_odd)
        odd_butterfly(at, radix, plan->roots);
    else
        even_butterfly(at, radix);
}

RP_HD void sweep(stage plan, int radix, bool is_odd, bool is_transposed, rp_complex *lines, int length)
{
    for (rp_complex *block = lines; block < lines + length; block += (int64_t)radix * plan.span) {
        run_butterfly(&plan, radix, is_odd, (butterfly){block, plan.span, NULL, false});
        for (int64_t j = 1; j < plan.span && !is_transposed; j++)
            run_butterfly(&plan, radix, is_odd,
                          (butterfly){block + j, plan.span, plan.twiddles + j * radix, false});
        for (int64_t j = 1; j < plan.span && is_transposed; j++)
            run_butterfly(&plan, radix, is_odd,
                          (butterfly){block + j, plan.span, plan.twiddles + j * radix, true});
    }
}

#define UNROLLED_RADICES(X) X(2) X(3) X(4) X(5) X(7) X(8) X(11) X(13) X(17)

#define DEFINE_SWEEP(radix)                                                                                  \
    static void sweep_##radix(const stage *plan, bool is_transposed, rp_complex *lines, int length)          \
    {                                                                                                        \
        sweep(*plan, radix, (radix) % 2, is_transposed, lines, length);                                      \
    }
UNROLLED_RADICES(DEFINE_SWEEP)

#define LIST_SWEEP(radix) [radix] = sweep_##radix,
static void (*const sweeps[LARGEST_RADIX + 1])(const stage *, bool, rp_complex *,
                                               int) = {UNROLLED_RADICES(LIST_SWEEP)};

static void run_stages(const rp_lane_fft *fft, bool is_transposed, rp_complex *lines)
{
    double *re = (double *)&lines->re, *im = (double *)&lines->im;
    if (fft->fftw)
        fftw_execute_split_dft(fft->fftw, re, im, re, im);
    for (int i = 0; i < fft->stage_count; i++) {
        const stage *each = &fft->stages[is_transposed ? fft->stage_count - 1 - i : i];
        if (sweeps[each->radix])
            sweeps[each->radix](each, is_transposed, lines, fft->length);
        else
            sweep(*each, each->radix, true, is_transposed, lines, fft->length);
    }
}

void rp_lane_fft_run(const rp_lane_fft *fft, rp_complex *lines)
{
    run_stages(fft, false, lines);
}

void rp_lane_fft_run_transposed(const rp_lane_fft *fft, rp_complex *lines)
{
    run_stages(fft, true, lines);
}

RP_HD void load_lines(rp_line_chunk part, int count, int length, rp_complex *lines)
{
    for (int n = 0; n < length; n++) {
        const double *entry = part.first + n * part.stride;
        lines[n] = rp_load_complex(entry, count);
        for (int ahead = 4 * RP_LANES - 1; ahead >= 2 * RP_LANES; ahead -= LINE_DOUBLES)
            __builtin_prefetch(entry + ahead, 1, 2);
    }
}

RP_HD void store_lines(rp_line_chunk part, int count, int length, const rp_complex *lines, const int *places)
{
    for (int n = 0; n < length; n++)
        rp_store_complex(part.first + n * part.stride, lines[places ? places[n] : n ? length - n : 0], count);
}

/* A full chunk, whose count is then a constant, needs no masks. */
void rp_load_lines(rp_line_chunk part, int length, rp_complex *lines)
{
    if (part.count == RP_LANES)
        load_lines(part, RP_LANES, length, lines);
    else
        load_lines(part, part.count, length, lines);
}

void rp_store_lines(rp_line_chunk part, int length, const rp_complex *lines, const int *places)
{
    if (part.count == RP_LANES)
        store_lines(part, RP_LANES, length, lines, places);
    else
        store_lines(part, part.count, length, lines, places);
}
