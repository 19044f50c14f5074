/* forecast.h: what --check says of a plasma deck. */
#pragma once
#include "memory.h"

/* See rp_mode. */
RP_MUST_CHECK rp_status rp_plasma_forecast(const void *config, rp_forecast *forecast, rp_error *error);

/* resolution.c */
void rp_describe_resolution(const rp_loader *loader, const rp_forecast *forecast);
