# SPDX-License-Identifier: BSD-2-Clause
# Perfetto's messages. user/timeline/messages.c compiles the generated source.

LIBS += -lprotobuf-c
GENERATED += $(B)/gen/perfetto.pb-c.h

$(B)/gen/perfetto.pb-c.h: user/timeline/perfetto.proto | have-packages
	@mkdir -p $(@D)
	$(call say,PROTO)protoc-c --proto_path=$(<D) --c_out=$(@D) $<
