/* SPDX-License-Identifier: BSD-2-Clause */
/* Numbers without a unit, as people read them. */
#pragma once

#include "util/text.h"

/* "1,234,567", whatever the locale. */
struct short_text grouped_digits(u64 number);

/* Three significant digits: "0.25", "12.3", "4.56k", "789M". */
struct short_text rounded(double number);
