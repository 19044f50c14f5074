/* processes.h: what happens to particles at the start of a step, apart from their push. */
#pragma once
#include "plasma/plasma.h"

/* ionisation.c. A failure is left in the run's error. */
void rp_ionise(rp_plasma *plasma);
struct rp_tunnelling *rp_tabulate_tunnelling(const rp_plasma *plasma);

/* collisions.c */
bool rp_collides_now(const rp_plasma *plasma, int species);
void rp_collide(rp_plasma *plasma); /* collective */
