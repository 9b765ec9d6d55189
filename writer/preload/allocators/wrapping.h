/* Seeing the allocator functions that malloc.c cannot: those of an executable, of C++ and of an
 * allocator's own interface, and the C library's when a plug-in binds to them directly.
 *
 * Exporting those names would change which definition a library gets, and make a program believe
 * that it has an allocator which it lacks. So each definition gets a thunk instead. The thunk's
 * address replaces the definition's in its object's symbol table, where the loader will find it by
 * its own rules, and in the words that the loader has already bound. */
#ifndef WRITER_PRELOAD_ALLOCATORS_WRAPPING_H
#define WRITER_PRELOAD_ALLOCATORS_WRAPPING_H

/* Before the constructors of the object that holds `code`. The first call also takes every object
 * that the program started with. */
void wrap_allocators(const void *code);

#endif
