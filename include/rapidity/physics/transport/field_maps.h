/* field_maps.h: a magnetic field between the points of a map. */
#pragma once
#include "rapidity/physics/transport/tracks.h"

/* Interpolates trilinearly. The field is 0 outside the map. */
RP_HD double rp_mapped_field(const rp_field_map *map, const double position[3])
{
    double shares[3];
    int first = 0, steps[3];
    RP_UNROLLED(i, 3) {
        const double place = (position[i] - map->first[i]) * map->inverse_spacing[i],
                     last = map->count[i] - 1;
        if (!(place >= -map->margins[0][i] && place <= last + map->margins[1][i]))
            return 0.0;
        const double within = rp_lesser(rp_greater(place, 0.0), last);
        const int point = (int)within;
        shares[i] = within - point;
        steps[i] = point < last ? map->stride[i] : 0;
        first += point * map->stride[i];
    }
    double sum = 0.0;
    RP_UNROLLED(corner, 8) {
        double weight = 1.0;
        int index = first;
        RP_UNROLLED(i, 3) {
            weight *= corner >> i & 1 ? shares[i] : 1.0 - shares[i];
            index += corner >> i & 1 ? steps[i] : 0;
        }
        sum += weight * map->values[index];
    }
    return sum;
}
