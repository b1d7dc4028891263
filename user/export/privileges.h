/* SPDX-License-Identifier: BSD-2-Clause */
/* Giving up what only loading and attaching needed. */
#pragma once

/* @textfile, if not NULL, must stay writable. Returns -1 after an error message. */
int drop_privileges(const char *textfile);
