/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the headers that compile into both BPF and user space have in common. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define INLINE static inline __attribute__((always_inline))

/* Before a cold loop: the verifier spends time on each instruction, even on those it drops. */
#define KEEP_ROLLED _Pragma("GCC unroll 1")

/* BPF has no conditional move, so a branch that clang has turned into one is tested again. */
#define KEEP_BRANCH() __asm__ volatile("")

#define usually(x) __builtin_expect(!!(x), 1)
#define rarely(x) __builtin_expect(!!(x), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

/* A moment later than any other. */
#define NEVER (~0ULL)

INLINE u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

INLINE u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}
