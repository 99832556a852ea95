# PKG_CONFIG_PATH=WHERE_SLURRY_IS_INSTALLED/lib/pkgconfig make
CFLAGS ?= -O2
CPPFLAGS += $(shell pkg-config --cflags slurry)
LDLIBS += $(shell pkg-config --libs slurry) -lm

all: stir drying
