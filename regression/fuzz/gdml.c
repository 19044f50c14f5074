/* gdml.c: any text as a GDML file, which is read, and crossed by rays if it is accepted. */
#include "../../src/transport/gdml/gdml.h"
#include "fuzzer.h"

static const rp_key file_key = {"file", RP_KEY_TEXT, .help = "A GDML file."};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (memmem(data, size, "SYSTEM", 6) || memmem(data, size, "PUBLIC", 6)) /* it would read other files */
        return 0;
    const memory_file file = memory_file_with(data, size), empty = memory_file_with("", 0);
    rp_deck *deck = rp_deck_read(empty.path, NULL, 0, NULL);
    rp_model *model = rp_read_gdml(deck, &file_key, file.path);
    print_messages(deck);
    if (model && model->term_count < 1000 && model->placement_count < 10000) {
        rp_choose_rows(model, 100);
        free(rp_path_of(model, model->placement_count - 1));
        free(model->rows);
        rp_measure_thickness(model, 1);
        rp_measure_thickness(model, model->volume_count - 1);
    }
    rp_deck_destroy(deck);
    close(file.descriptor);
    close(empty.descriptor);
    return 0;
}
