/* survey.c: running a survey of physics/pic/survey.h on this rank's particles. */
#include "diagnostic.h"

#include "rapidity/device_copies.h"
#include "rapidity/physics/pic/histogram_op.h"

static void run_histogram_op(const rp_plasma *plasma, int species, const rp_kick *kick,
                             const rp_survey *survey)
{
    const int count = survey->histogram_count;
    rp_device_copies copies = {.device = plasma->run->device};
    RP_SCOPED rp_histogram *items = rp_allocate(count, sizeof *items);
    for (int index = 0; index < count; index++) {
        rp_histogram *one = &items[index];
        *one = survey->histograms[index];
        rp_expression *const functions[] = {&one->axes[0].function, &one->axes[1].function, &one->filter,
                                            &one->value};
        for (int i = 0; i < RP_LENGTH(functions); i++)
            *functions[i] = rp_expression_on_device(&copies, *functions[i]);
    }
    const rp_histograms arguments = {rp_array_on_device(&copies, items, count, sizeof *items), count};
    rp_particle_op op = rp_particle_op_of(plasma, RP_OP_BIN, species, &arguments);
    op.kick = *kick;
    op.sums = survey->bins;
    op.sum_count = rp_bins_of_histograms(survey->histograms, count);
    plasma->kernels->run_ops(plasma->level.pic, &op, 1);
    rp_release_device_copies(&copies);
}

static void run_moment_op(const rp_plasma *plasma, int species, const rp_kick *kick, rp_moment moment)
{
    rp_device_copies copies = {.device = plasma->run->device};
    moment.function = rp_expression_on_device(&copies, moment.function);
    moment.filter = rp_expression_on_device(&copies, moment.filter);
    rp_run_particle_op(plasma, RP_OP_DEPOSIT_MOMENT, species, &moment,
                       rp_moment_reads_momenta(&moment) ? kick : &(rp_kick){0});
    rp_release_device_copies(&copies);
}

/* A GPU, and the plain kernels, take a pass for each part. */
void rp_run_survey(const rp_plasma *plasma, int species, const rp_kick *kick, const rp_survey *survey)
{
    if (plasma->kernels->survey && !plasma->model.plain_kernels) {
        plasma->kernels->survey(plasma->level.pic, species, kick, survey);
        return;
    }
    for (int r = 0; r < survey->reduction_count; r++)
        plasma->kernels->reduce_particles(plasma->level.pic, species, kick, &survey->reductions[r],
                                          survey->terms[r]);
    if (survey->histogram_count > 0)
        run_histogram_op(plasma, species, kick, survey);
    for (int m = 0; m < survey->moment_count; m++)
        run_moment_op(plasma, species, kick, survey->moments[m]);
}
