/* waveform.h: from the files of Psi4 to the strain at infinity. All of this runs on one rank. */
#pragma once
#include "analysis.h"

typedef struct {
    int64_t count;
    double start, step;
} rp_uniform_times;

/* The peak of a strain multipole, and its estimated errors as L2 norms relative to the multipole's norm. */
typedef struct {
    double peak, radius_error, cutoff_error;
} rp_multipole_quality;

typedef struct {
    int degree;
    double mass; /* the ADM energy */
    int sphere_count;
    int spheres[RP_MAX_SPHERES];   /* the indices of the spheres in use, from the inside out */
    rp_uniform_times times;        /* coordinate times on the outermost of them */
    double delay;                  /* coordinate time less retarded time on that sphere */
    double complex *strain, *news; /* [time][multipole] r h and its time derivative */
    rp_multipole_quality *quality; /* [multipole] */
    rp_pool pool;                  /* of those arrays, and of the work on them */
} rp_waveform;

/* history.c */
const char *rp_multipole_path(const rp_relativity_config *config, int sphere, int l, int m);
/* Sets the waveform's times, and selects the spheres whose files start earliest. */
void rp_find_histories(const rp_relativity_config *config, rp_waveform *wave, rp_error *error);
/* Reads a multipole, interpolated to the given times. Returns false if the file does not cover them. */
bool rp_read_history(const char *path, rp_uniform_times times, double complex *samples, rp_error *error);
/* Fills samples[count] to samples[count + added - 1] with a continuation that fades out. It is predicted from
 * the last `memory` samples. */
void rp_continue_history(double complex *samples, int64_t count, int64_t memory, int64_t added);

/* extrapolation.c. Selects the spheres to fit, and allocates and fills the rest of the waveform. Returns the
 * highest l up to which all files cover the times. Multipoles that are not covered are 0. */
int rp_extrapolate(const rp_relativity_config *config, rp_waveform *wave, rp_error *error);

/* radiation.c. The fluxes are those of energy, linear momentum and angular momentum, in this order. */
enum { RP_FLUXES = 7 };
void rp_find_fluxes(const rp_waveform *wave, int64_t time, double fluxes[RP_FLUXES]);

static inline int rp_multipole_index(int l, int m)
{
    return l * l + l + m - 4;
}

static inline double rp_squared_magnitude(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}
