/* SPDX-License-Identifier: BSD-2-Clause */
/* The parts of the JSON of `why` that are not plain columns. */
#pragma once

#include "why/rows.h"

#define JSON_ROW_HOLDERS 5

struct findings;

struct json_object *json_of_other_causes(const struct verdict *verdict);

/* At most @limit of them, then the rest as "(other)". */
struct json_object *json_of_holders(struct machine *machine, const struct blamed_list *list,
				    size_t limit);

void findings_add_json(const struct findings *findings, struct report *report);
