/* error.h: how the interpreter reports a fault of a kernel, or PTX that it cannot execute. */
#pragma once
#include <sstream>
#include <stdexcept>

namespace ptx
{

/* The run-time's entry points print it, and end the process. */
struct error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/* Throws an error whose message is the parts in a row. */
template <class... Parts> [[noreturn]] __attribute__((noinline, cold)) void fail(Parts... parts)
{
    std::ostringstream message;
    (message << ... << parts);
    throw error(message.str());
}

} // namespace ptx
