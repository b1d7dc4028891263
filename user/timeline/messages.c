// SPDX-License-Identifier: BSD-2-Clause
/* The descriptors that protoc-c makes of perfetto.proto. */
#include <perfetto.pb-c.c> /* NOLINT(bugprone-suspicious-include) */
