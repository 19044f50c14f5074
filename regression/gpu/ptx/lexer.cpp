/* lexer.cpp: the tokens of PTX. */
#include "lexer.h"

#include "error.h"

#include <charconv>

namespace ptx
{

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_in_word(char c)
{
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
           c == '%' || c == '.';
}

static size_t token_length(std::string_view text)
{
    if (text.front() == '"')
        return std::min(text.find('"', 1), text.size() - 1) + 1;
    size_t length = 0;
    while (length < text.size()) {
        if (is_in_word(text[length]))
            length++;
        else if (text.substr(length, 2) == "::") /* as in ld.shared::cta */
            length += 2;
        else
            break;
    }
    return std::max<size_t>(length, 1);
}

std::string_view lexer::peek()
{
    while (!rest.empty()) {
        if (rest.front() == ' ' || rest.front() == '\t' || rest.front() == '\n' || rest.front() == '\r')
            rest.remove_prefix(1);
        else if (rest.starts_with("//"))
            rest_of_line();
        else
            return rest.substr(0, token_length(rest));
    }
    return {};
}

std::string_view lexer::next()
{
    const std::string_view token = peek();
    if (token.empty())
        fail("the PTX ends too soon");
    rest.remove_prefix(token.size());
    return token;
}

bool lexer::accept(std::string_view token)
{
    if (peek() != token)
        return false;
    rest.remove_prefix(token.size());
    return true;
}

void lexer::expect(std::string_view token)
{
    if (!accept(token))
        fail("expected '", token, "' in the PTX, and found '", peek(), "'");
}

void lexer::skip_past(std::string_view token)
{
    while (next() != token)
        continue;
}

std::string_view lexer::rest_of_line()
{
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size());
    return line;
}

bool lexer::is_at_number()
{
    const std::string_view token = peek();
    return token == "-" || (!token.empty() && is_digit(token.front()));
}

uint64_t lexer::number()
{
    const bool is_negative = accept("-");
    const std::string_view token = next();
    std::string_view digits = token.substr(0, token.size() - (token.ends_with('U') ? 1 : 0));
    const bool is_hexadecimal = digits.starts_with("0x") || digits.starts_with("0f") ||
                                digits.starts_with("0d") || digits.starts_with("0F") ||
                                digits.starts_with("0D");
    digits.remove_prefix(is_hexadecimal ? 2 : 0);
    uint64_t value = 0;
    const char *end = digits.data() + digits.size();
    const std::from_chars_result read = std::from_chars(digits.data(), end, value, is_hexadecimal ? 16 : 10);
    if (read.ec != std::errc() || read.ptr != end)
        fail("'", token, "' in the PTX is not a number that the interpreter knows");
    return is_negative ? -value : value;
}

int lexer::count(int limit)
{
    const uint64_t value = number();
    if (value > (uint64_t)limit)
        fail("the size ", value, " in the PTX is above the limit of ", limit);
    return (int)value;
}

} // namespace ptx
