/* storage.h: the CPU's table for restoring particles. */
#pragma once
#include "cpu.h"

#include "rapidity/pic_storage.h"

extern const rp_pic_storage rp_cpu_pic_storage;
