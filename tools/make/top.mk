# SPDX-License-Identifier: BSD-2-Clause
# `top` draws with ncurses.
LIBS += -lncursesw -ltinfo
