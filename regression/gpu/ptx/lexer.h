/* lexer.h: the tokens of PTX. */
#pragma once
#include <cstdint>
#include <string_view>

namespace ptx
{

/* A token is a word, such as ld.global.f64 or %tid.x, a string, or one character of punctuation. */
class lexer
{
  public:
    explicit lexer(std::string_view text) : rest(text)
    {
    }

    std::string_view peek(); /* empty at the end of the text */
    std::string_view next(); /* fails at the end of the text */
    bool accept(std::string_view token);
    void expect(std::string_view token);
    void skip_past(std::string_view token);
    std::string_view rest_of_line();

    /* An integer, or a float in the hexadecimal form of its bits, with an optional minus sign. */
    bool is_at_number();
    uint64_t number();

    /* A size or an alignment, which fails unless it is in [0, limit]. */
    int count(int limit);

  private:
    std::string_view rest;
};

} // namespace ptx
