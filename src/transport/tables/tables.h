/* tables.h: cross sections of a material, and the tables of a medium that are made from them.
 *
 * Rates are per m and energies in MeV. */
#pragma once
#include "../atoms.h"
#include "rapidity/constants.h"
#include "rapidity/physics/transport/moller_bhabha.h"

#define RP_HBAR_C 1.973269804e-13 /* MeV m */

enum { RP_MOST_CONSTITUENTS = 24 }; /* so that their edges fit among the photon nodes */

typedef struct {
    const char *name;
    double density, excitation; /* kg/m^3, 0 for a vacuum; MeV */
    int count;
    struct rp_constituent {
        int charge;
        double mass_fraction;
    } parts[RP_MOST_CONSTITUENTS];
} rp_material;

/* A medium: a material with the cuts and step limits that one volume needs. */
typedef struct {
    const rp_material *material;
    double electron_cut, photon_cut;
    double step_cap;                           /* m: the longest mean path between hard elastic collisions */
    double knock_on_cut;                       /* collisions that transfer more are drawn one by one */
    bool keeps_electron_cut, keeps_photon_cut; /* true where the deck sets the cut */
    bool is_void;                              /* the volume holds less than one layer of atoms */
    bool is_cavity;                     /* so thin that its dose comes from the electrons of other volumes */
    bool has_short_steps, delays_hinge; /* as a cavity and its walls need */
    bool is_passed_over;                /* photons cross it by delta tracking */
    bool is_core;
    int skin, core; /* the two media's indices; both 0 if there is no core */
} rp_medium_spec;

/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare. */
#define RP_EACH_PART(part, material)                                                                         \
    for (const struct rp_constituent *part = (material)->parts;                                              \
         (part) < (material)->parts + (material)->count; (part)++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline const rp_element *rp_element_of(const struct rp_constituent *part)
{
    return &rp_atoms.elements[part->charge - 1];
}

/* Per m^3. */
static inline double rp_atom_density(const rp_material *material, const struct rp_constituent *part)
{
    return material->density * part->mass_fraction / (rp_element_of(part)->weight * RP_ATOMIC_MASS_UNIT);
}

/* Per m^3. */
static inline double rp_electron_density(const rp_material *material)
{
    double sum = 0.0;
    RP_EACH_PART(part, material)
        sum += part->charge * rp_atom_density(material, part);
    return sum;
}

/* Landau's xi per m at the speed of light. A path has xi / W collisions that transfer more than W. */
static inline double rp_landau_scale(double electron_density)
{
    return 2.0 * RP_PI * RP_ELECTRON_RADIUS * RP_ELECTRON_RADIUS * RP_REST_ENERGY * electron_density;
}

static inline double rp_squared_speed(double energy)
{
    return energy * (energy + 2.0 * RP_REST_ENERGY) / ((energy + RP_REST_ENERGY) * (energy + RP_REST_ENERGY));
}

static inline double rp_squared_speed_of(rp_particle_kind kind, double energy)
{
    return pow(rp_momentum_of(kind, energy) / (energy + rp_rest_energy_MeV(kind)), 2.0);
}

/* The energy of a row of the tables, which may be fractional. */
static inline double rp_row_energy(double row)
{
    const double octaves = floor(row / RP_ROWS_PER_OCTAVE);
    return ldexp(1.0 + row / RP_ROWS_PER_OCTAVE - octaves, (int)octaves + RP_LEAST_EXPONENT);
}

/* knock_ons.c */

/* The material as Sternheimer's oscillators. A `frequency` is (omega / omega_p)^2. */
typedef struct {
    double electrons, plasma_energy, excitation; /* per m^3, and MeV */
    int count;
    struct rp_oscillator {
        double strength, frequency, shifted;
    } at[RP_MOST_CONSTITUENTS * RP_SHELLS];
} rp_oscillators;

void rp_fit_oscillators(const rp_material *material, rp_oscillators *model);

/* The rate and loss of the hard events, above a threshold, and the loss and variance of the soft ones. */
typedef struct {
    double hard_rate, hard_loss, soft_loss, soft_variance;
} rp_losses;

rp_losses rp_collision_losses(const rp_oscillators *model, bool is_positron, double energy, double threshold);
/* The same for a proton or a muon. */
rp_losses rp_heavy_collision_losses(const rp_material *material, const rp_oscillators *model,
                                    rp_particle_kind kind, double energy, double threshold);
double rp_annihilation_rate(const rp_oscillators *model, double energy);

/* bremsstrahlung.c */

/* Returns the radiative losses, and fills `spectrum` as a row of rp_charged_tables.spectra. */
rp_losses rp_radiation_losses(const rp_material *material, double plasma_energy, bool is_positron,
                              double energy, double threshold, float spectrum[RP_SHAPE_NODES]);

/* elastic.c */

/* Fills a row's elastic columns and turns. Returns whether the step cap sets the rate of hard collisions. */
bool rp_tabulate_elastic(const rp_medium_spec *spec, rp_particle_kind kind, int row,
                         rp_charged_tables *tables);

/* muons.c */

/* Gives the rows of rp_heavy_tables, and returns the losses by radiation and by photonuclear reactions. */
rp_losses rp_muon_radiation(const rp_material *material, double energy, float photons[RP_SHAPE_NODES],
                            float pairs[RP_SHAPE_NODES]);
void rp_tabulate_muon_capture(const rp_material *material, rp_heavy_tables *tables);

/* protons.c */

/* Fills the nuclear rates of all rows. */
void rp_tabulate_nuclei(const rp_material *material, rp_heavy_tables *tables);

/* photons.c */

/* The photon rates at an energy. At an absorption edge, `is_above` chooses the side. */
rp_photon_node rp_photon_rates(const rp_material *material, double energy, bool is_above);
/* The logarithm of the kerma per fluence, in MeV m^2/kg, of a material too light to fluoresce. */
void rp_tabulate_kerma(const rp_material *material, float logarithms[RP_ENERGY_ROWS]);
void rp_tabulate_photons(const rp_material *material, rp_medium *medium);
/* Once all media are tabulated, gives their nodes the majorant. */
void rp_tabulate_majorants(const rp_medium_spec *specs, int count, rp_medium *media);

/* shells.c */

typedef struct {
    bool has_relaxation, has_bound_compton, has_lpm_effect;
    bool needs_all_x_rays; /* even the X-rays that cannot leave their volume */
    double relaxation_cut; /* shells that bind less than both this and the electron cut do not relax */
} rp_atomic_models;

/* Adds the atomic shells to a medium whose other tables are complete. */
void rp_tabulate_atoms(const rp_medium_spec *spec, rp_atomic_models models, rp_medium *medium);

/* medium.c */

/* `medium` starts zeroed. */
void rp_tabulate_medium(const rp_medium_spec *spec, rp_medium *medium);
/* For protons, or for muons of either charge. `tables` starts zeroed. */
void rp_tabulate_heavy(const rp_medium_spec *spec, rp_particle_kind kind, rp_heavy_tables *tables);
/* Once all media are tabulated, links each to its skin and its core. */
void rp_join_media(const rp_medium_spec *specs, int count, rp_medium *media);
