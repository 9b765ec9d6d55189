#include "writer/compilers/gcc/names.h"

/* libiberty's, which is part of gcc. Its header is not among the plugin's. */
extern "C" char *cplus_demangle_v3(const char *mangled, int options);

static const char *identifier_of(tree node)
{
    tree name = TYPE_P(node) ? TYPE_NAME(node) : node;
    if (name != NULL_TREE && DECL_P(name))
        name = DECL_NAME(name);
    return name == NULL_TREE || IDENTIFIER_ANON_P(name) ? nullptr : IDENTIFIER_POINTER(name);
}

static tree template_info_of(tree node)
{
    if (CLASS_TYPE_P(node))
        return TYPE_LANG_SPECIFIC(node) != nullptr && CLASSTYPE_USE_TEMPLATE(node)
                   ? CLASSTYPE_TEMPLATE_INFO(node)
                   : NULL_TREE;
    return TREE_CODE(node) == FUNCTION_DECL && DECL_LANG_SPECIFIC(node) != nullptr &&
                   DECL_USE_TEMPLATE(node)
               ? DECL_TEMPLATE_INFO(node)
               : NULL_TREE;
}

void Name::add(const char *part)
{
    const size_t size = strnlen(part, LIMIT - length);
    memcpy(buffer + length, part, size);
    length += size;
}

void Name::add_list(tree arguments, int count, bool *is_first)
{
    for (int i = 0; i < count && length < LIMIT; i++) {
        tree argument = TREE_VEC_ELT(arguments, i);
        if (argument != NULL_TREE && ARGUMENT_PACK_P(argument)) {
            tree pack = ARGUMENT_PACK_ARGS(argument);
            add_list(pack, TREE_VEC_LENGTH(pack), is_first);
            continue;
        }
        add(std::exchange(*is_first, false) ? "" : ", ");
        add_argument(argument);
    }
}

/* Those of the innermost level, without the ones that are defaults. */
void Name::add_template_arguments(tree info)
{
    if (info == NULL_TREE || TREE_CODE(TI_TEMPLATE(info)) != TEMPLATE_DECL ||
        !PRIMARY_TEMPLATE_P(TI_TEMPLATE(info)))
        return;
    tree arguments = TI_ARGS(info);
    if (arguments == NULL_TREE || TREE_CODE(arguments) != TREE_VEC)
        return;
    if (TMPL_ARGS_HAVE_MULTIPLE_LEVELS(arguments))
        arguments = TREE_VEC_ELT(arguments, TREE_VEC_LENGTH(arguments) - 1);
    int count = TREE_VEC_LENGTH(arguments);
    if (tree given = NON_DEFAULT_TEMPLATE_ARGS_COUNT(arguments))
        count = MIN(count, static_cast<int>(TREE_INT_CST_LOW(given)));
    bool is_first = true;
    add("<");
    add_list(arguments, count, &is_first);
    add(">");
}

void Name::add_argument(tree node)
{
    if (node != NULL_TREE && TYPE_P(node)) {
        add_type(node);
    } else if (node != NULL_TREE && DECL_P(node)) {
        add_scoped(node);
    } else if (node == NULL_TREE || TREE_CODE(node) != INTEGER_CST) {
        add("?");
    } else if (TREE_CODE(TREE_TYPE(node)) == BOOLEAN_TYPE) {
        add(TREE_INT_CST_LOW(node) != 0 ? "true" : "false");
    } else {
        char number[24];
        snprintf(number, sizeof number,
                 TYPE_UNSIGNED(TREE_TYPE(node)) ? HOST_WIDE_INT_PRINT_UNSIGNED
                                                : HOST_WIDE_INT_PRINT_DEC,
                 TREE_INT_CST_LOW(node));
        add(number);
    }
}

void Name::add_parameters(tree type)
{
    add("(");
    for (tree list = TYPE_ARG_TYPES(type); list != NULL_TREE && !VOID_TYPE_P(TREE_VALUE(list));
         list = TREE_CHAIN(list)) {
        add(list == TYPE_ARG_TYPES(type) ? "" : ", ");
        add_type(TREE_VALUE(list));
    }
    add(")");
}

void Name::add_type(tree type)
{
    if (length == LIMIT)
        return;
    if (POINTER_TYPE_P(type)) {
        add_type(TREE_TYPE(type));
        add(TREE_CODE(type) == POINTER_TYPE ? "*" : TYPE_REF_IS_RVALUE(type) ? "&&" : "&");
        add(TYPE_READONLY(type) ? " const" : "");
    } else if (TREE_CODE(type) == ARRAY_TYPE) {
        add_type(TREE_TYPE(type));
        add("[]");
    } else if (FUNC_OR_METHOD_TYPE_P(type)) {
        add_type(TREE_TYPE(type));
        add_parameters(type);
    } else {
        add(TYPE_READONLY(type) ? "const " : "");
        add_scoped(TYPE_MAIN_VARIANT(type));
    }
}

void Name::add_own_name(tree node)
{
    const char *name = identifier_of(node);
    const bool is_function = TREE_CODE(node) == FUNCTION_DECL && name != nullptr;
    if (is_function && (DECL_CXX_CONSTRUCTOR_P(node) || DECL_CXX_DESTRUCTOR_P(node)) &&
        DECL_CONTEXT(node) != NULL_TREE) {
        add(DECL_CXX_DESTRUCTOR_P(node) ? "~" : "");
        name = identifier_of(DECL_CONTEXT(node));
    } else if (is_function && IDENTIFIER_CONV_OP_P(DECL_NAME(node))) {
        add("operator ");
        add_type(TREE_TYPE(TREE_TYPE(node)));
        return;
    }
    const bool is_lambda = CLASS_TYPE_P(node) && TYPE_LANG_SPECIFIC(node) != nullptr &&
                           CLASSTYPE_LAMBDA_EXPR(node) != NULL_TREE;
    add(name != nullptr ? name : is_lambda ? "(lambda)" : "(anonymous)");
}

void Name::add_scoped(tree node)
{
    if (length == LIMIT)
        return;
    tree scope = TYPE_P(node) ? TYPE_CONTEXT(node) : DECL_CONTEXT(node);
    while (scope != NULL_TREE && TREE_CODE(scope) == NAMESPACE_DECL &&
           DECL_NAMESPACE_INLINE_P(scope))
        scope = DECL_CONTEXT(scope);
    if (scope != NULL_TREE && (TYPE_P(scope) || DECL_P(scope)) &&
        TREE_CODE(scope) != TRANSLATION_UNIT_DECL) {
        add_scoped(scope);
        add("::");
    }
    add_own_name(node);
    add_template_arguments(template_info_of(node));
}

/* Link-time optimization drops what the front end knew, and leaves the symbol. */
void Name::add_function(tree function)
{
    if (is_cxx() && DECL_LANG_SPECIFIC(function) != nullptr) {
        add_scoped(function);
        return;
    }
    char *demangled =
        DECL_ASSEMBLER_NAME_SET_P(function)
            ? cplus_demangle_v3(IDENTIFIER_POINTER(DECL_ASSEMBLER_NAME_RAW(function)), 0)
            : nullptr;
    const char *name = demangled != nullptr ? demangled : identifier_of(function);
    add(name != nullptr ? name : "(anonymous)");
    free(demangled);
}

const char *Name::of(tree node)
{
    length = 0;
    if (TYPE_P(node))
        add_type(node);
    else /* The optimizer's copies count as the function that they were made from. */
        add_function(is_cxx() || !DECL_ASSEMBLER_NAME_SET_P(node) ? DECL_ORIGIN(node) : node);
    snprintf(buffer + length, sizeof "...", "%s", length == LIMIT ? "..." : "");
    return buffer;
}
