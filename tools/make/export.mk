# SPDX-License-Identifier: BSD-2-Clause
# `export` serves HTTP, and gives up its capabilities.
LIBS := -levent_extra $(LIBS) -lcap
