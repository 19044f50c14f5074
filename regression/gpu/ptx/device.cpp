/* device.cpp: the state behind the stand-ins, and its report. */
#include "device.h"

#include "memory.h"
#include "options.h"

#include <cstring>
#include <fcntl.h>

namespace ptx
{

device_state &device()
{
    /* These two come first, so that they are still there for the report. */
    options();
    memory();
    static device_state only;
    return only;
}

char *device_bytes(const void *address, uint64_t bytes, const char *caller)
{
    char *found = memory().find(reinterpret_cast<uint64_t>(address), bytes);
    if (!found)
        fail(caller, " was given ", bytes, " bytes that are not inside one allocation of the device");
    return found;
}

void append_to_file(const std::string &path, const std::string &text)
{
    const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (file < 0 || write(file, text.data(), text.size()) != (ssize_t)text.size() || close(file) != 0)
        fail("cannot write ", path, ": ", strerror(errno));
}

static std::string as_json(const std::string &symbol, const kernel_counts &counts)
{
    std::ostringstream json;
    json << '"' << symbol << R"(": {"name": ")" << readable_name(symbol) << '"';
#define PTX_WRITE(name) json << ", \"" #name "\": " << counts.name;
    PTX_COUNTS(PTX_WRITE)
    PTX_WRITE(threads)
    PTX_WRITE(shared_bytes)
#undef PTX_WRITE
    json << '}';
    return json.str();
}

device_state::~device_state()
{
    if (options().counts_file.empty())
        return;
    std::ostringstream json;
    json << R"({"peak_bytes": )" << memory().peak_bytes;
#define PTX_WRITE(name) json << ", \"" #name "\": " << (name);
    PTX_WRITE(allocations)
    PTX_WRITE(releases)
    PTX_WRITE(waits)
    PTX_WRITE(launches)
    PTX_WRITE(transforms)
    PTX_WRITE(uploaded_bytes)
    PTX_WRITE(downloaded_bytes)
    PTX_WRITE(cleared_bytes)
    PTX_WRITE(copied_bytes)
    PTX_WRITE(transformed_bytes)
#undef PTX_WRITE
    json << R"(, "kernels": {)";
    for (const auto &[symbol, counts] : kernels)
        json << (symbol == kernels.begin()->first ? "" : ", ") << as_json(symbol, counts);
    json << "}}\n";
    stop_at_fault([&] { append_to_file(options().counts_file, json.str()); });
}

} // namespace ptx
