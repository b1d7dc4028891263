/* SPDX-License-Identifier: BSD-2-Clause */
/* Numbers without a unit, as people read them. */
#pragma once

#include <stdio.h>

#include "util/text.h"

/* In decimal, at a tenth of printf's cost. The first returns the end of at least @least digits. */
char *put_digits(char *at, u64 number, int least);
void print_digits(FILE *file, u64 number);

/* "1,234,567", whatever the locale. */
struct short_text grouped_digits(u64 number);

/* Three significant digits: "0.25", "12.3", "4.56k", "789M". */
struct short_text rounded(double number);
