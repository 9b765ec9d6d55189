/* The symbols of ocamlopt: "caml", a unit, a separator, a name, "_" and a stamp. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_OCAML_NAME_H
#define ANALYZER_SYMBOLS_DEMANGLE_OCAML_NAME_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the text starts as the symbol of a unit does. The runtime's "caml_" names do not. */
bool ocaml_is_symbol(const char *text, size_t size);

/* "Shapes.>>=" for camlShapes__$3e$3e$3d_88 and for camlShapes.>>=_277, to be freed; or NULL. */
char *ocaml_demangle(const char *symbol);

/* The size of the "_88" that ends the text after a name; else 0. */
size_t ocaml_stamp_size(const char *text, size_t size);

/* The byte that two lower-case hex digits stand for; 0 if they are none, or it is a control. */
char ocaml_escaped_byte(const char *digits);

/* The symbol as -dcmm spells it, without escapes, to be freed. */
char *ocaml_unescape(const char *symbol);

/* The size of the symbol at the start of `text`, where its first `word` bytes are those that any
 * symbol may hold. It is more than `word` if -dcmm's bare primes or operators follow. */
size_t ocaml_symbol_size(const char *text, size_t word, size_t size);

#endif
