/* main.cu: ptx-probes NAME [planted] */
#include "probes.cuh"

int main(int count, char **words)
{
    const std::string name = count > 1 ? words[1] : "";
    if (run_fault(name, count > 2) || run_instructions(name) || run_pattern(name))
        return 0;
    fprintf(stderr, "There is no probe called '%s'.\n", name.c_str());
    return 2;
}
