#include <passtrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void)
{
    passtrace_start(NULL); /* records under `passtrace record`, or if PASSTRACE_FILE is set */
    PASSTRACE_SCOPE("count");
    size_t digits = 0;
    for (int number = 0; number < 100000; number++) {
        PASSTRACE_SCOPE("format"); /* a span until the end of the block */
        char *text = malloc(16);   /* `passtrace record` charges this to "format" */
        if (text != NULL && snprintf(text, 16, "%d", number) > 0)
            digits += strlen(text);
        free(text);
    }
    printf("%zu digits\n", digits);
    return 0;
}
