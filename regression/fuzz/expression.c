/* expression.c: any text as a function, which is compiled and evaluated. */
#include "fuzzer.h"

static const rp_key function_key = {"f(x,y,z)", RP_KEY_FUNCTION, .help = "A function."};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (memchr(data, '"', size)) /* it would end the expression */
        return 0;
    char *text = rp_format("f(x,y,z) = \"%.*s\"", (int)size, (const char *)data);
    const memory_file file = memory_file_with(text, strlen(text));
    rp_deck *deck = rp_deck_read(file.path, NULL, 0, NULL);
    const rp_expression function = rp_deck_function(deck, &function_key, NULL);
    print_messages(deck);

    static const double places[][3] = {{2.0, 3.0, 0.5}, {0.0, -0.0, -1.0}, {1e300, -1e-300, -3e9}};
    for (int i = 0; i < RP_LENGTH(places); i++) {
        volatile double value = rp_evaluate(function, places[i]);
        (void)value;
    }
    rp_deck_destroy(deck);
    close(file.descriptor);
    free(text);
    return 0;
}
