/* Names of functions and classes. gcc's own printer allocates collected memory, may instantiate,
 * and is in use while a message is printed; this one only reads. */
#ifndef WRITER_COMPILERS_GCC_NAMES_H
#define WRITER_COMPILERS_GCC_NAMES_H

#include "writer/compilers/gcc/gcc.h"

/* With scopes and template arguments, without parameters. A long one ends in "...". */
class Name
{
  public:
    const char *of(tree node);

    const char *text() const
    {
        return buffer;
    }

  private:
    static const size_t LIMIT = 1024;
    char buffer[LIMIT + sizeof "..."];
    size_t length;

    void add(const char *part);
    void add_function(tree function);
    void add_scoped(tree node);
    void add_own_name(tree node);
    void add_template_arguments(tree info);
    void add_list(tree arguments, int count, bool *is_first);
    void add_argument(tree node);
    void add_type(tree type);
    void add_parameters(tree type);
};

#endif
