# SPDX-License-Identifier: BSD-2-Clause
# The assembler includes the script, so the compiler's list of dependencies lacks it.
$(B)/user/offcpu/flamegraph.o $(B)/sanitized/user/offcpu/flamegraph.o: user/offcpu/flamegraph.js
