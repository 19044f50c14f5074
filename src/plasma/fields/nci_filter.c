/* nci_filter.c: Godfrey's filter against the numerical Cherenkov instability (NCI). */
#include "plasma/module.h"

#include <string.h>

extern const rp_plasma_module rp_nci_filter_module;

#define FILTERED_FIELDS "nci_filtered"

/* Godfrey and Vay (J. Comput. Phys. 267, 1, 2014) remove the instability's lowest alias by scaling the
 * gathered Ex, Ey and Bz against the other three components. This is their factor, where `angle` is k_z dz /
 * 2. */
static double wanted_ratio(bool is_galerkin, double courant, double angle)
{
    const double common = sin(2.0 * courant * angle) / (2.0 * courant);
    return is_galerkin ? common * angle / (sin(angle) * sin(angle)) : common / tan(angle);
}

enum { DEGREE = RP_NCI_FILTER_REACH, UNKNOWNS = 2 * DEGREE, SAMPLES = 22 };

/* Least squares by Gram and Schmidt's method. Column `count` is the right-hand side. */
static void fit(int count, double (*columns)[SAMPLES], double *solution)
{
    double shares[UNKNOWNS][UNKNOWNS + 1] = {{0.0}};
    for (int i = 0; i < count; i++)
        for (int j = i; j <= count; j++) {
            double product = 0.0;
            for (int n = 0; n < SAMPLES; n++)
                product += columns[i][n] * columns[j][n];
            shares[i][j] = j == i ? product : product / shares[i][i];
            for (int n = 0; j > i && n < SAMPLES; n++)
                columns[j][n] -= shares[i][j] * columns[i][n];
        }
    for (int i = count - 1; i >= 0; i--) {
        solution[i] = shares[i][count];
        for (int j = i + 1; j < count; j++)
            solution[i] -= shares[i][j] * solution[j];
    }
}

/* WarpX looks the filter up in a table with steps of 0.01, so its filter is made for a Courant number that is
 * up to 0.01 off. What is left of the instability is sensitive to that, so this returns the same number. */
static double tabulated_courant(double courant)
{
    const double row = fmin(floor(101.0 * courant), 99.0);
    return fmin(fmax(0.01 * (row + courant - row / 101.0), 0.01), 0.99);
}

/* Fits the ratio as P(x) / Q(x) with x = sin^2(angle) and P(0) = Q(0) = 1. Sets the other coefficients of P,
 * and then those of Q. */
static void fit_quotient(const rp_plasma *plasma, double coefficients[UNKNOWNS])
{
    const double courant = tabulated_courant(plasma->model.courant[plasma->level.mesh->grid.dims - 1]);
    double columns[UNKNOWNS + 1][SAMPLES];
    for (int n = 0; n < SAMPLES; n++) {
        const double x = (n + 1.0) / SAMPLES;
        const double ratio =
            wanted_ratio(plasma->config->gather == RP_GATHER_GALERKIN, courant, asin(sqrt(x)));
        for (int i = 0; i < DEGREE; i++) {
            columns[i][n] = rp_whole_power(x, i + 1);
            columns[DEGREE + i][n] = -ratio * columns[i][n];
        }
        columns[UNKNOWNS][n] = ratio - 1.0;
    }
    fit(UNKNOWNS, columns, coefficients);
}

/* The ratio for any solver and gather. It makes the gathered Ex and By cancel for a wave that moves with the
 * plasma: it is By / Ex by the solver's Faraday's law, times the gather's gain for By over its gain for
 * Ex. */
static double matched_ratio(const rp_plasma *plasma, double angle)
{
    const rp_plasma_config *config = plasma->config;
    const int z = config->grid.dims - 1;
    const double courant = plasma->model.courant[z], phase = 2.0 * angle;
    const double gathered = config->gather == RP_GATHER_GALERKIN ? angle / sin(angle)
                            : config->field_centring[z]
                                ? rp_stencil_symbol(config->field_centring[z], true, true, phase)
                                : 1.0;
    if (config->solver->is_spectral)
        return gathered;
    return gathered * sin(courant * phase) /
           (courant * rp_stencil_symbol(2, !config->grid.is_collocated, false, phase));
}

/* Here Q(x) = (1 - x)^3 (1 + 3 x). It removes the shortest waves, at which the higher aliases resonate, and
 * takes 0.2% from a wave of 24 cells. P is fitted to the ratio times Q. */
static void fit_matched_quotient(const rp_plasma *plasma, double coefficients[UNKNOWNS])
{
    static const double low_pass[DEGREE] = {0.0, -6.0, 8.0, -3.0};
    double columns[DEGREE + 1][SAMPLES];
    for (int n = 0; n < SAMPLES; n++) {
        const double x = (n + 0.5) / SAMPLES;
        double passed = 1.0;
        for (int i = 0; i < DEGREE; i++) {
            columns[i][n] = rp_whole_power(x, i + 1);
            passed += low_pass[i] * columns[i][n];
        }
        columns[DEGREE][n] = matched_ratio(plasma, asin(sqrt(x))) * passed - 1.0;
    }
    fit(DEGREE, columns, coefficients);
    memcpy(coefficients + DEGREE, low_pass, sizeof low_pass);
}

/* Turns a polynomial in sin^2(angle) into taps by Horner's rule; sin^2 is the stencil (-1, 2, -1) / 4. */
static void add_polynomial(rp_stencil *stencil, const double *values, int64_t stride,
                           const double coefficients[DEGREE])
{
    enum { MIDDLE = DEGREE + 1, WIDTH = 2 * MIDDLE + 1 };
    double weights[WIDTH] = {0.0};
    for (int power = DEGREE; power >= 0; power--) {
        double next[WIDTH] = {0.0};
        for (int i = 1; i < WIDTH - 1; i++)
            next[i] = 0.5 * weights[i] - 0.25 * (weights[i - 1] + weights[i + 1]);
        next[MIDDLE] += power ? coefficients[power - 1] : 1.0;
        memcpy(weights, next, sizeof next);
    }
    for (int offset = -DEGREE; offset <= DEGREE; offset++)
        rp_add_tap(stencil, values + offset * stride, weights[MIDDLE + offset]);
}

/* In 2D the instability is that of Ex, Ez and By alone. */
const double *rp_nci_filtered_fields(const rp_plasma *plasma)
{
    if (!plasma->config->has_nci_filter)
        return rp_gather_fields(plasma);
    const int dims = plasma->level.mesh->grid.dims;
    const double *coefficients = rp_module_state(plasma, &rp_nci_filter_module);
    double *filtered = *rp_field_named(&plasma->level, FILTERED_FIELDS)->values;
    for (int c = 0; c < 6; c++) {
        const double *values = rp_component_of(plasma, rp_gather_fields(plasma), c);
        rp_stencil stencil = {0};
        if (dims == 3 || c % 2 == 0)
            add_polynomial(&stencil, values, plasma->level.mesh->layout.stride[dims - 1],
                           coefficients + (c < 2 || c == 5 ? 0 : DEGREE));
        else
            rp_add_tap(&stencil, values, 1.0);
        rp_apply_stencil(plasma, &stencil, rp_component_of(plasma, filtered, c),
                         rp_gather_margin(plasma, plasma->config->order));
    }
    return filtered;
}

static void add_fields(const rp_plasma_config *config, rp_pic_level *level)
{
    if (config->has_nci_filter)
        rp_add_field(level, NULL, (rp_field_info){FILTERED_FIELDS, .components = 6});
}

/* The module's state is the coefficients of the fit. */
static void create(rp_plasma *plasma)
{
    double *coefficients = rp_module_state(plasma, &rp_nci_filter_module);
    if (plasma->config->matches_nci_filter)
        fit_matched_quotient(plasma, coefficients);
    else if (plasma->config->has_nci_filter)
        fit_quotient(plasma, coefficients);
}

static void note_difference(rp_config_reader *reader)
{
    rp_note_difference(reader->deck, reader->config->has_nci_filter && !reader->config->matches_nci_filter,
                       "the Cherenkov filter is fitted, and not tabulated; fields differ by up to 2e-4");
}

const rp_plasma_module rp_nci_filter_module = {.configure[RP_AFTER_ALL] = note_difference,
                                               .add_fields = add_fields,
                                               .state_size = UNKNOWNS * sizeof(double),
                                               .create = create};
