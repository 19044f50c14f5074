/* boost.h: a run in a frame that moves along z. The frame itself is config->boost. */
#pragma once
#include "plasma/module.h"

/* The length of the domain along z in the lab, over that in the run's frame. */
double rp_domain_stretch(const rp_plasma_config *config);
