/* atoms.h: the data of the elements and compounds, which data/README.md describes. */
#pragma once
#include "rapidity/transport.h"

enum { RP_ELEMENTS = 100, RP_COMPOUNDS = 180, RP_SHELLS = 32, RP_ATOM_PHOTON_ROWS = 144 };
enum { RP_SPECTRUM_ENERGIES = 57, RP_SPECTRUM_SHARES = 30, RP_MOTT_SPEEDS = 16, RP_MOTT_SINES = 21 };

/* Energies are in MeV and densities in g/cm^3. Lists that do not fill their arrays end with zeros. */
typedef struct {
    char symbol[4];
    float weight, density, excitation, k_edge;
    struct rp_photon_row {
        float energy, per_mass[4]; /* cm^2/g, from RP_RAYLEIGH on. An edge has two rows. */
    } photons[RP_ATOM_PHOTON_ROWS];
    struct {
        float electrons, binding; /* the count is negative for conduction electrons */
    } shells[RP_SHELLS];
    float form_factor[RP_SHAPE_NODES]; /* where sin(theta / 2) / wavelength = 10^(n / 12 - 2) per angstrom */
    float bremsstrahlung[RP_SPECTRUM_ENERGIES][RP_SPECTRUM_SHARES]; /* (beta / Z)^2 k dsigma/dk, in mb */
    /* Mott over Rutherford, for an electron and a positron, beta from 0.1 to 1 and sin(theta / 2) from 0
     * to 1. */
    float mott[2][RP_MOTT_SPEEDS][RP_MOTT_SINES];
} rp_element;

typedef struct {
    char name[48];
    float density;
    struct {
        float charge, mass_fraction;
    } parts[16];
} rp_compound;

typedef struct {
    float energies[RP_SPECTRUM_ENERGIES], shares[RP_SPECTRUM_SHARES]; /* the grid of `bremsstrahlung` */
    rp_element elements[RP_ELEMENTS];
    rp_compound compounds[RP_COMPOUNDS];
} rp_atomic_data;

enum { RP_INNER_SHELLS = 4, RP_ORBITAL_GROUPS = 8, RP_ABSORPTION_NODES = 18 };

/* A shell that binds less than 1 keV is all zeros. Vacancies are indices into the element's inner shells. */
typedef struct {
    float binding, electrons;
    float absorption[RP_ABSORPTION_NODES]; /* the logarithm of cm^2/g, at 2^(n / 2) binding energies */
    rp_transition transitions[RP_TRANSITIONS];
} rp_shell_data;

typedef struct {
    rp_shell_data inner[RP_INNER_SHELLS];   /* K, L1, L2 and L3 */
    rp_orbital orbitals[RP_ORBITAL_GROUPS]; /* those four, M, N, O, and the rest */
} rp_element_shells;

extern const rp_atomic_data rp_atoms;
extern const rp_element_shells rp_shells[RP_ELEMENTS];
