# lib/passtrace/demangler (analyzer/symbols/demangle/outside.h). It has LLVM's demangler if the folder
# LLVM, by default the newest, has that library, and CXX compiles. `make LLVM=` leaves it out.

LLVM_LIBRARIES = $(wildcard $(foreach lib,lib lib64,$(1:%=%/$(lib)/libLLVMDemangle.a)))
LLVM_FOLDERS := /usr $(shell printf '%s\n' $(wildcard /usr/lib/llvm-* /usr/lib64/llvm[0-9]*) | sort -V)
LLVM ?= $(lastword $(foreach folder,$(LLVM_FOLDERS),$(if $(call LLVM_LIBRARIES,$(folder)),$(folder))))
LLVM_LIBRARY := $(and $(wildcard $(LLVM:%=%/include/llvm/Demangle/Demangle.h)), \
	$(shell command -v $(firstword $(CXX))),$(firstword $(call LLVM_LIBRARIES,$(LLVM))))

DEMANGLER_OBJ := $(BUILD)/obj/$(DEMANGLER_FOLDER)
DEMANGLER_STAMP := $(DEMANGLER_OBJ)/with$(subst /,-,$(LLVM_LIBRARY))

# Another LLVM rebuilds it.
$(DEMANGLER_STAMP):
	@mkdir -p $(@D)
	@$(RM) $(DEMANGLER_OBJ)/with*
	@touch $@
	$(if $(LLVM_LIBRARY),,@echo "Without LLVM's demangler, some C++ symbols stay mangled: see docs/install.md." >&2)

# As a system's, /usr/include would come before the headers of C++.
$(DEMANGLER_OBJ)/llvm.%: ALL_CPPFLAGS += $(patsubst %,-isystem %/include,$(filter-out /usr,$(LLVM)))
$(DEMANGLER_OBJ)/llvm.o: SANITIZER_FLAGS =
$(DEMANGLER_OBJ)/llvm.o: $(DEMANGLER_FOLDER)/llvm.cpp $(DEMANGLER_STAMP)
	$(call say,CXX,$<)
	$(CXX) $(ALL_CPPFLAGS) $(ALL_CXXFLAGS) -MMD -MP -c -o $@ $<

$(DEMANGLER): $(DEMANGLER_OBJ)/main.o $(DEMANGLER_OBJ)/$(if $(LLVM_LIBRARY),llvm,no_llvm).o \
		$(call objects,analyzer/symbols/demangle/libiberty.c analyzer/base/memory.c) $(DEMANGLER_STAMP)
	@mkdir -p $(@D)
	$(call say,LD)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) -liberty \
		$(if $(LLVM_LIBRARY),$(LLVM_LIBRARY) -lstdc++)

$(COMMANDS): | $(DEMANGLER)
