# SPDX-License-Identifier: BSD-2-Clause
# libtracefs and libtraceevent. Their headers include each other without a directory.

USER_FLAGS += -isystem /usr/include/tracefs -isystem /usr/include/traceevent
LIBS += -ltracefs -ltraceevent
