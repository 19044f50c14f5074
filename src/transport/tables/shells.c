/* shells.c: a medium's atomic shells, for relaxation and for Compton scattering, and its LPM effect. */
#include "rapidity/physics/transport/shells.h"
#include "tables.h"

#include <string.h>

_Static_assert(RP_MOST_INNER_SHELLS == RP_INNER_SHELLS * RP_MOST_CONSTITUENTS &&
                   RP_MOST_ORBITALS >= RP_ORBITAL_GROUPS * RP_MOST_CONSTITUENTS,
               "the shells of any material fit");

/* Fewer than 1e-3 of a vacancy's X-rays get further than this many mean free paths. */
static const double reach_in_free_paths = 7.0;

static bool is_followed(const rp_medium *medium, const rp_transition *transition)
{
    return transition->energy >= (transition->kind == RP_PHOTON ? medium->photon_cut : medium->electron_cut);
}

/* An outer shell's X-rays may go further than an inner one's, and the inner vacancy leads to them. */
static double reach_of(const rp_material *material, const rp_medium *medium, const rp_shell_data *shell,
                       const rp_shell_data *end)
{
    double reach = 0.0;
    for (; shell < end; shell++)
        for (const rp_transition *each = shell->transitions; each < shell->transitions + RP_TRANSITIONS;
             each++)
            if (is_followed(medium, each)) {
                const double energy = each->energy;
                reach =
                    fmax(reach, reach_in_free_paths /
                                    rp_photon_rates(material, energy, true).rates[RP_ABSORB - RP_RAYLEIGH]);
            }
    return reach;
}

/* Below the electron cut a shell has no Auger electron to follow, so that only its X-rays need a collision.
 * L shells are ionised so often that even those would slow a shower down. */
static void describe_impacts(const rp_shell_data *data, double atoms, const rp_medium *medium,
                             rp_inner_shell *shell)
{
    shell->is_radiative_only = data->binding <= medium->electron_cut;
    const double followed = !shell->is_radiative_only ? 1.0 : shell->is_k ? shell->yield : 0.0;
    shell->impact_scale = (float)(followed * 2.0 * RP_PI * RP_ELECTRON_RADIUS * RP_ELECTRON_RADIUS * atoms *
                                  data->electrons * RP_REST_ENERGY / data->binding);
}

/* A shell's photoelectric cross section, in cm^2/g. */
static double absorption_at(const rp_shell_data *data, double energy)
{
    const double nodes = 2.0 * log2(energy / data->binding);
    const int low = (int)fmin(fmax(nodes, 0.0), RP_ABSORPTION_NODES - 2);
    return exp(rp_between(data->absorption[low], data->absorption[low + 1], nodes - low));
}

/* Adds the element's deepest shells, as far as any of their emissions are followed. */
static void add_inner_shells(const rp_material *material, const struct rp_constituent *part,
                             double least_binding, rp_medium *medium)
{
    const rp_element_shells *element = &rp_shells[part->charge - 1];
    rp_atom_tables *atoms = &medium->atoms;
    const int first = atoms->shell_count;
    double reaches[RP_INNER_SHELLS];
    int count = 0;
    while (count < RP_INNER_SHELLS && element->inner[count].binding >= least_binding &&
           (reaches[count] =
                reach_of(material, medium, element->inner + count, element->inner + RP_INNER_SHELLS)) > 0.0)
        count++;
    atoms->outer_binding = fmaxf(atoms->outer_binding, element->orbitals[count].binding);
    for (int index = 0; index < count; index++) {
        const rp_shell_data *data = &element->inner[index];
        rp_inner_shell *shell = &atoms->shells[atoms->shell_count++];
        *shell =
            (rp_inner_shell){.binding = data->binding, .reach = (float)reaches[index], .is_k = index == 0};
        for (int row = 0; row < RP_SHELL_ROWS; row++) {
            const double energy = rp_row_energy(row);
            shell->absorption[row] = (float)(0.1 * material->density * part->mass_fraction *
                                             absorption_at(data, energy) * pow(energy, 3.0));
            if (rp_row_energy(row + 1) > data->binding)
                atoms->reaches[row] = fmaxf(atoms->reaches[row], shell->reach);
        }
        memcpy(shell->transitions, data->transitions, sizeof shell->transitions);
        for (rp_transition *each = shell->transitions; each < shell->transitions + RP_TRANSITIONS; each++) {
            shell->yield = each->kind == RP_PHOTON ? fmaxf(shell->yield, each->sum) : shell->yield;
            for (int i = 0; i < 2; i++)
                each->vacancies[i] =
                    (uint8_t)(each->vacancies[i] < count ? first + each->vacancies[i] : RP_NO_VACANCY);
        }
        describe_impacts(data, rp_atom_density(material, part), medium, shell);
    }
}

/* A core omits the impact ionisations whose X-rays stay in the wall. For that the skin may grow to five mean
 * free paths of the X-rays, if it at most doubles. Of the X-rays that escape, 0.2% start deeper. */
static void leave_impacts_to_skin(rp_medium *medium)
{
    const double most_depth = 2.0 * medium->skin_depth;
    for (rp_inner_shell *shell = medium->atoms.shells;
         shell < medium->atoms.shells + medium->atoms.shell_count; shell++) {
        const double depth = 5.0 * shell->reach / reach_in_free_paths;
        if (depth <= most_depth && shell->impact_scale > 0.0F) {
            shell->impact_scale = 0.0F;
            medium->skin_depth = fmax(medium->skin_depth, depth);
        }
    }
}

/* Takes the binding energies of impact ionisations out of the soft loss. A track that slows down in place
 * loses them on top of its stopping power, so its rates are raised to make up for the shorter range. */
static void add_impacts(rp_medium *medium, int charge_index)
{
    rp_charged_tables *tables = &medium->charged[charge_index];
    double last_rate = 0.0, last_loss = 0.0, last_emissions = 0.0, emissions = 0.0;
    for (int row = 1; row < RP_ENERGY_ROWS; row++) {
        const double energy = rp_row_energy(row), before = rp_row_energy(row - 1);
        double rate = 0.0, loss = 0.0;
        for (const rp_inner_shell *shell = medium->atoms.shells;
             shell < medium->atoms.shells + medium->atoms.shell_count; shell++) {
            const double own = rp_impact_rate(shell, medium->plasma_energy, energy);
            rate += own;
            loss += own * shell->binding;
        }
        float *rates = tables->rates[row];
        const double path = (rates[RP_RANGE] - tables->rates[row - 1][RP_RANGE]) / (energy - before),
                     followed = fmax(energy - fmax(before, medium->electron_cut), 0.0);
        emissions += (rates[RP_EMISSIONS] - last_emissions + 0.5 * (rate + last_rate) * path * followed) /
                     (1.0 - 0.5 * (loss + last_loss) * path);
        last_emissions = rates[RP_EMISSIONS];
        rates[RP_EMISSIONS] = (float)emissions;
        rates[RP_SOFT_LOSS] = (float)fmax(rates[RP_SOFT_LOSS] - loss, 0.5 * rates[RP_SOFT_LOSS]);
        rates[RP_IMPACT_RATE] = (float)rate;
        last_rate = rate;
        last_loss = loss;
    }
}

static void tabulate_orbitals(const rp_material *material, rp_atom_tables *atoms)
{
    double sum = 0.0;
    RP_EACH_PART(part, material)
        for (int group = RP_ORBITAL_GROUPS - 1; group >= 0; group--) {
            const rp_orbital *data = &rp_shells[part->charge - 1].orbitals[group];
            sum += data->electrons * part->mass_fraction / rp_element_of(part)->weight;
            if (data->electrons > 0.0F)
                atoms->orbitals[atoms->orbital_count++] = (rp_orbital){(float)sum, data->binding, data->peak};
        }
    const float all = (float)sum;
    for (int i = 0; i < atoms->orbital_count; i++)
        atoms->orbitals[i].electrons /= all;
}

/* Tsai's radiation length (Rev. Mod. Phys. 46, 815, 1974), with the logarithms of a Thomas-Fermi atom. */
static void describe_lpm_effect(const rp_material *material, rp_atom_tables *atoms)
{
    double inverse_length = 0.0, logarithms = 0.0;
    RP_EACH_PART(part, material) {
        const double charge = part->charge, a = pow(RP_FINE_STRUCTURE * charge, 2.0),
                     elastic = log(184.15 / cbrt(charge));
        const double coulomb = a * (1.202 - 1.0369 * a + 1.008 * a * a / (1.0 + a));
        const double own = 4.0 * RP_FINE_STRUCTURE * RP_ELECTRON_RADIUS * RP_ELECTRON_RADIUS *
                           rp_atom_density(material, part) * charge *
                           (charge * (elastic - coulomb) + log(1194.0 / cbrt(charge * charge)));
        inverse_length += own;
        logarithms += own * elastic;
    }
    atoms->lpm_energy = (float)(RP_FINE_STRUCTURE * RP_REST_ENERGY * RP_REST_ENERGY /
                                (4.0 * RP_PI * RP_HBAR_C * inverse_length));
    atoms->lpm_logarithm = (float)(2.0 * logarithms / inverse_length);
}

void rp_tabulate_atoms(const rp_medium_spec *spec, rp_atomic_models models, rp_medium *medium)
{
    const rp_material *material = spec->material;
    medium->atoms.lpm_energy = (float)RP_FAR;
    if (material->density == 0.0)
        return;
    if (models.has_relaxation) {
        RP_EACH_PART(part, material)
            add_inner_shells(material, part, fmin(models.relaxation_cut, medium->electron_cut), medium);
        if (spec->is_core && !models.needs_all_x_rays)
            leave_impacts_to_skin(medium);
        for (int i = 0; i < 2 && medium->atoms.shell_count > 0; i++)
            add_impacts(medium, i);
    }
    if (models.has_bound_compton)
        tabulate_orbitals(material, &medium->atoms);
    if (models.has_lpm_effect)
        describe_lpm_effect(material, &medium->atoms);
}
