# SPDX-License-Identifier: BSD-2-Clause
LIBS += -lzstd -lz
