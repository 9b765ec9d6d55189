# The OCaml binding (docs/instrument/ocaml.md), as the findlib package lib/passtrace. It is left out without
# OCaml 4.11 or later for the C compiler's processor, with sanitizers, and with `make OCAMLOPT=`.

OCAMLOPT ?= ocamlopt
OCAMLC ?= $(subst ocamlopt,ocamlc,$(OCAMLOPT))
OCAMLFLAGS ?= -g -w +a-4-40-41-42-44-45-69-70 -strict-sequence

OCAML_CONFIG := $(if $(OCAMLOPT),$(shell $(OCAMLOPT) -config 2>/dev/null | sed 's/: /=/'))
ocaml_config = $(patsubst $(1)=%,%,$(filter $(1)=%,$(OCAML_CONFIG)))
processor = $(firstword $(subst -, ,$(1)))
OCAML_VERSION := $(filter-out 3.% 4.0% 4.10.%,$(call ocaml_config,version))
OCAML_FITS := $(and $(OCAML_VERSION),$(if $(SANITIZE),,unsanitized), \
	$(filter $(call processor,$(call ocaml_config,target)),$(call processor,$(shell $(CC) -dumpmachine))))

OCAML_PACKAGE := $(addprefix lib/passtrace/,META opam libpasstrace_stubs.a \
	$(addprefix passtrace.,mli cmi cmx cmxa a cma))
OCAML_BUILT := $(if $(OCAML_FITS),$(OCAML_PACKAGE))
OCAML_OUT := $(BUILD)/lib/passtrace
OCAML_OBJ := $(BUILD)/obj/writer/bindings/ocaml
OCAML_STAMP := $(OCAML_OBJ)/ocaml-$(OCAML_VERSION)
OCAML_LINK := -cclib -lpasstrace_stubs -cclib -lzstd -cclib -lpthread

all: $(addprefix $(BUILD)/,$(OCAML_BUILT))

# Another version of the compiler rebuilds everything.
$(OCAML_STAMP):
	@mkdir -p $(@D) $(OCAML_OUT)
	@$(RM) $(OCAML_OBJ)/ocaml-*
	@touch $@

$(OCAML_OBJ)/stubs.o: $(OCAML_STAMP)
$(OCAML_OBJ)/stubs.o: ALL_CFLAGS += -fPIC -fno-lto
$(OCAML_OBJ)/stubs.o $(OCAML_OBJ)/stubs.c.tidy: ALL_CPPFLAGS += -isystem $(call ocaml_config,standard_library)

# With the writer inside, a program needs no library path when it runs.
$(OCAML_OUT)/libpasstrace_stubs.a: $(BUILD)/lib/libpasstrace.a $(OCAML_OBJ)/stubs.o
	cp $< $@
	$(call say,AR)
	$(AR) rs $@ $(OCAML_OBJ)/stubs.o

$(OCAML_OUT)/passtrace.mli: writer/bindings/ocaml/passtrace.mli $(OCAML_STAMP)
	cp $< $@

$(OCAML_OUT)/passtrace.cmi: $(OCAML_OUT)/passtrace.mli
	$(call say,OCAML)
	$(OCAMLOPT) $(OCAMLFLAGS) -c $<

$(OCAML_OUT)/passtrace.cmx: writer/bindings/ocaml/passtrace.ml $(OCAML_OUT)/passtrace.cmi
	$(call say,OCAML)
	$(OCAMLOPT) $(OCAMLFLAGS) -I $(@D) -c -o $@ $<

$(OCAML_OUT)/passtrace.cmxa: $(OCAML_OUT)/passtrace.cmx
	$(call say,OCAML)
	$(OCAMLOPT) -a -o $@ $< $(OCAML_LINK)

$(OCAML_OUT)/passtrace.a: $(OCAML_OUT)/passtrace.cmxa ;

$(OCAML_OUT)/passtrace.cma: writer/bindings/ocaml/passtrace.ml $(OCAML_OUT)/passtrace.cmi
	$(call say,OCAML)
	$(OCAMLC) $(OCAMLFLAGS) -I $(@D) -c -o $(OCAML_OBJ)/passtrace.cmo $<
	$(OCAMLC) -a -custom -o $@ $(OCAML_OBJ)/passtrace.cmo $(OCAML_LINK)

$(OCAML_OUT)/META: writer/bindings/ocaml/META.in Makefile $(OCAML_STAMP)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

$(OCAML_OUT)/opam: passtrace.opam $(OCAML_STAMP)
	cp $< $@
