# The plugin that gives gcc its passes (docs/builds.md). It is left out without that gcc's g++ and
# plugin headers, if PLUGIN_CXX compiles for another machine than CC, and with `make PLUGIN_GCC=`.

PLUGIN_GCC ?= gcc
PLUGIN_CXX ?= $(subst gcc,g++,$(PLUGIN_GCC))

ask_gcc = $(shell $(PLUGIN_GCC) $(1) 2>/dev/null)
GCC_HEADERS := $(if $(PLUGIN_GCC),$(wildcard $(call ask_gcc,-print-file-name=plugin)/include/gcc-plugin.h))
GCC_PROGRAMS := $(if $(GCC_HEADERS),$(wildcard \
	$(foreach program,cc1 cc1plus lto1,$(call ask_gcc,-print-prog-name=$(program)))))
GCC_FITS := $(and $(filter %/cc1plus,$(GCC_PROGRAMS)), \
	$(filter $(call processor,$(shell $(PLUGIN_CXX) -dumpmachine 2>/dev/null)), \
		$(call processor,$(shell $(CC) -dumpmachine))))

GCC_PLUGIN := lib/passtrace/gcc-plugin.so
GCC_PLUGIN_FILES := $(GCC_PLUGIN) $(GCC_PLUGIN:.so=.fits)
GCC_PLUGIN_OBJ := $(BUILD)/obj/writer/compilers/gcc
GCC_PLUGIN_OBJECTS := $(patsubst %.cpp,$(BUILD)/obj/%.o,$(wildcard writer/compilers/gcc/*.cpp))
# The size and time of each program that it may be loaded into.
GCC_IDENTITIES := $(if $(GCC_FITS),$(shell stat -Lc %s-%Y $(GCC_PROGRAMS)))
GCC_STAMP := $(GCC_PLUGIN_OBJ)/gcc-$(firstword $(GCC_IDENTITIES))
GCC_PLUGIN_FLAGS = -isystem $(dir $(GCC_HEADERS)) -fno-rtti -fno-exceptions

# gcc's insides change with each version. If one that is not tested refuses the plugin, make goes on.
GCC_IS_TESTED := $(filter 12 12.%,$(if $(GCC_FITS),$(call ask_gcc,-dumpversion)))
.PHONY: gcc-plugin try-gcc-plugin
all: $(if $(GCC_FITS),$(if $(GCC_IS_TESTED),gcc-plugin,try-gcc-plugin))
gcc-plugin: $(addprefix $(BUILD)/,$(GCC_PLUGIN_FILES))
try-gcc-plugin:
	$(MAKE) gcc-plugin || echo "Going on without the plugin for $(PLUGIN_GCC)." >&2

# Asked only once `all` is made. Not with wildcard, which remembers a folder as it was.
GCC_PLUGIN_BUILT = $(if $(GCC_FITS),$(shell [ -e $(BUILD)/$(GCC_PLUGIN:.so=.fits) ] && echo $(GCC_PLUGIN_FILES)))

# Another gcc rebuilds everything.
$(GCC_STAMP):
	@mkdir -p $(@D)
	@$(RM) $(GCC_PLUGIN_OBJ)/gcc-* $(addprefix $(BUILD)/,$(GCC_PLUGIN_FILES))
	@touch $@

# It runs inside gcc, which has no sanitizer's runtime.
$(GCC_PLUGIN_OBJ)/%: SANITIZER_FLAGS =
$(GCC_PLUGIN_OBJ)/%.tidy: ALL_CPPFLAGS += $(GCC_PLUGIN_FLAGS)
$(GCC_PLUGIN_OBJECTS): $(BUILD)/obj/%.o: %.cpp $(GCC_STAMP)
	$(call say,CXX,$<)
	$(PLUGIN_CXX) $(ALL_CPPFLAGS) $(GCC_PLUGIN_FLAGS) $(ALL_CXXFLAGS) -fPIC -fvisibility=hidden \
		-fno-lto -MMD -MP -c -o $@ $<

# gcc and the preload library define all that it needs.
$(BUILD)/$(GCC_PLUGIN): $(GCC_PLUGIN_OBJECTS)
	@mkdir -p $(@D)
	$(call say,LD)
	$(CC) $(LDFLAGS) -shared -Wl,-z,undefs -o $@ $^

$(BUILD)/$(GCC_PLUGIN:.so=.fits): $(BUILD)/$(GCC_PLUGIN)
	printf '%s\n' $(GCC_IDENTITIES) >$@
