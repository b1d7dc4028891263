# SPDX-License-Identifier: BSD-2-Clause
LIBS += -ldw -lelf -liberty
STATIC_LIBS += -lz -llzma -lbz2
