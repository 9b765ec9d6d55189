/* Types as they are shown to the user, such as ('a -> 'b) -> ['a] -> ['b]. */
#include "types.h"

#include <stdio.h>
#include <string.h>

enum {
    LETTERS = 26
};

static void put(TypePrinter *printer, const char *text)
{
    for (; *text != '\0' && printer->length < MAX_TYPE_TEXT; text++)
        printer->text[printer->length++] = *text;
}

static void put_variable(TypePrinter *printer, const Type *variable)
{
    size_t number = 0;
    while (number < printer->variables.count && printer->variables.items[number] != variable)
        number++;
    if (number == printer->variables.count)
        APPEND(printer->arena, printer->variables, variable);
    char name[32];
    /* A precision of 0 prints nothing for 0: 'a to 'z, then 'a1. */
    snprintf(name, sizeof name, "'%c%.0zu", 'a' + (int)(number % LETTERS), number / LETTERS);
    put(printer, name);
}

static void put_type(TypePrinter *printer, Type *type, bool is_parameter)
{
    if (printer->length == MAX_TYPE_TEXT)
        return;
    type = type_resolve(type);
    switch (type->kind) {
    case TYPE_VARIABLE:
        put_variable(printer, type);
        break;
    case TYPE_INT:
        put(printer, "int");
        break;
    case TYPE_BOOL:
        put(printer, "bool");
        break;
    case TYPE_STRING:
        put(printer, "string");
        break;
    case TYPE_TUPLE:
    case TYPE_LIST:
        put(printer, type->kind == TYPE_LIST ? "[" : "(");
        for (size_t i = 0; i < type->part_count; i++) {
            put(printer, i > 0 ? ", " : "");
            put_type(printer, type->parts[i], false);
        }
        put(printer, type->kind == TYPE_LIST ? "]" : ")");
        break;
    case TYPE_FUNCTION:
        put(printer, is_parameter ? "(" : "");
        put_type(printer, type->parts[0], true);
        put(printer, " -> ");
        put_type(printer, type->parts[1], false);
        put(printer, is_parameter ? ")" : "");
        break;
    }
}

const char *type_text(TypePrinter *printer, Type *type)
{
    static const char ellipsis[] = "...";
    printer->text = arena_allocate(printer->arena, MAX_TYPE_TEXT + sizeof ellipsis);
    printer->length = 0;
    put_type(printer, type, false);
    if (printer->length == MAX_TYPE_TEXT)
        memcpy(printer->text + MAX_TYPE_TEXT, ellipsis, sizeof ellipsis);
    return printer->text;
}
