/* bare_parse FILE...: the floor for an import, yajl with empty callbacks. */
#include <stdio.h>
#include <yajl/yajl_parse.h>

static int on_text(void *context, const unsigned char *text, size_t size)
{
    return 1;
}

static int on_number(void *context, const char *text, size_t size)
{
    return 1;
}

static int on_bracket(void *context)
{
    return 1;
}

int main(int argc, char **argv)
{
    static const yajl_callbacks callbacks = {
        .yajl_number = on_number,
        .yajl_string = on_text,
        .yajl_start_map = on_bracket,
        .yajl_map_key = on_text,
        .yajl_end_map = on_bracket,
    };
    static unsigned char bytes[1 << 16];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        yajl_handle parser = yajl_alloc(&callbacks, NULL, NULL);
        for (size_t size; file != NULL && (size = fread(bytes, 1, sizeof bytes, file)) > 0;) {
            if (yajl_parse(parser, bytes, size) != yajl_status_ok)
                return 1;
        }
        yajl_free(parser);
        if (file == NULL || fclose(file) != 0)
            return 1;
    }
    return 0;
}
