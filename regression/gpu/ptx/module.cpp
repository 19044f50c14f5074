/* module.cpp: finding things in the PTX of one source file, which may be megabytes long, without parsing it.
 */
#include "error.h"
#include "lexer.h"
#include "program.h"

#include <cstring>
#include <cxxabi.h>

namespace ptx
{

constexpr size_t nowhere = std::string_view::npos;

/* memmem is many times as fast as string_view::find. */
static size_t search(std::string_view text, std::string_view word, size_t from)
{
    const void *found = memmem(text.data() + from, text.size() - from, word.data(), word.size());
    return found ? (size_t)(static_cast<const char *>(found) - text.data()) : nowhere;
}

/* Calls `use` with the text from each line on that holds the name as a whole word and starts with a
 * directive, until it returns true. */
template <class Use> static bool for_each_mention(std::string_view text, std::string_view name, Use use)
{
    for (size_t at = search(text, name, 0); at != nowhere; at = search(text, name, at + 1)) {
        const std::string_view line = text.substr(text.rfind('\n', at) + 1);
        const bool is_whole = at > 0 && text[at - 1] == ' ' && lexer(text.substr(at)).peek() == name;
        if (is_whole && line.starts_with('.') && use(line))
            return true;
    }
    return false;
}

const function &module::find_function(const std::string &name)
{
    const auto [entry, is_new] = functions.try_emplace(name);
    std::unique_ptr<function> &found = entry->second;
    if (!is_new && !found)
        fail(readable_name(name), " is recursive, which the interpreter does not support");
    const auto decode = [&](std::string_view header) {
        found = decode_function(*this, header);
        return found != nullptr;
    };
    if (is_new && !for_each_mention(text, name, decode))
        fail("the PTX does not define the function ", readable_name(name));
    return *found;
}

std::string_view module::declaration_of(std::string_view name) const
{
    std::string_view declaration;
    const auto take = [&](std::string_view line) {
        declaration = line;
        return true;
    };
    if (!for_each_mention(text, name, take))
        fail("the interpreter does not know the operand ", name);
    return declaration;
}

uint16_t module::site_of(std::string_view location)
{
    if (sites.size() > UINT16_MAX)
        return 0;
    const auto [entry, is_new] = site_numbers.try_emplace(location, (uint16_t)sites.size());
    if (is_new)
        sites.push_back(location);
    return entry->second;
}

std::string module::describe_place(uint64_t file, uint64_t line) const
{
    for (size_t at = search(text, ".file", 0); at != nowhere; at = search(text, ".file", at + 1)) {
        lexer tokens(text.substr(at));
        if (!tokens.accept(".file") || tokens.number() != file)
            continue;
        const std::string_view quoted = tokens.next(), path = quoted.substr(1, quoted.size() - 2);
        return std::string(path.substr(path.rfind('/') + 1)) + ":" + std::to_string(line);
    }
    return "an unknown line";
}

std::string module::describe(uint16_t site) const
{
    if (site == 0)
        return "an unknown line";
    lexer tokens(sites[site]);
    const auto place = [&] {
        const uint64_t file = tokens.number();
        return describe_place(file, tokens.number());
    };
    std::string innermost = place();
    if (sites[site].find("inlined_at") == nowhere)
        return innermost;
    tokens.skip_past("inlined_at");
    return innermost + " (called from " + place() + ")";
}

std::string readable_name(const std::string &symbol)
{
    const std::unique_ptr<char, decltype(&free)> demangled(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), free);
    const std::string full = demangled ? demangled.get() : symbol;
    /* Parentheses hold parameters, the types of enumerators, or "anonymous namespace". */
    std::string name;
    int depth = 0;
    for (const char c : full) {
        depth += c == '(';
        if (depth == 0)
            name += c;
        depth -= c == ')';
    }
    return name.substr(name.find_last_of(": ", name.find('<')) + 1);
}

} // namespace ptx
