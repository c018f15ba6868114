// What code can use under nvcc without including anything, because nvcc's own headers bring it.
// This is included only after a kernel has failed to compile for lack of such a name.
#pragma once
#include <tiledoc_cuda.h>
#include <tiledoc_integers.h>
#include <tiledoc_library.h>
#include <tiledoc_limits.h>
#include <tiledoc_math.h>

typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
