/* OxCaml's structured symbols: "_Caml", then a tagged item for each scope, then stamps. Names are
 * spelled as by its ocamlfilt, but have no stamps. */
#ifndef ANALYZER_SYMBOLS_DEMANGLE_OXCAML_NAME_H
#define ANALYZER_SYMBOLS_DEMANGLE_OXCAML_NAME_H

#define OXCAML_PREFIX "_Caml"

/* "Shapes.Inner.area" for _CamlU6ShapesM5InnerF6area_3_7_code, to be freed; or NULL. The symbol has
 * the prefix. */
char *oxcaml_demangle(const char *symbol);

#endif
