/* decoder.h: turns the text of one function into instructions. */
#pragma once
#include "lexer.h"
#include "program.h"

#include <unordered_map>

namespace ptx
{

/* The size of a type such as f64 or .b8, or 0 if the word is none. */
int bytes_of_type(std::string_view type);

/* An opcode's modifiers, each of which must be taken by the code that decodes it. */
class opcode;

class decoder
{
  public:
    decoder(module &from, std::string_view text) : home(from), tokens(text)
    {
    }

    std::unique_ptr<function> decode();

  private:
    struct variable {
        ptx::space space;
        extent place;
    };

    struct declaration {
        std::string_view name;
        int bytes, alignment;
    };

    /* decoder.cpp: declarations, and the operands that they give a meaning. */
    static declaration read_declaration(lexer &from);
    bool read_header();
    void read_body();
    void read_directive(std::string_view directive);
    extent declare(ptx::space where, const declaration &declared);
    slot new_slot();
    slot preset_slot(preset::source from, uint64_t value);
    slot read_operand();
    slot address_of(const variable &declared);
    slot address_in_module(std::string_view name);
    void resolve_branches();

    /* instructions.cpp */
    void read_instruction(std::string_view first_token);
    std::vector<slot> read_vector();
    std::vector<extent> read_call_variables();
    void read_inputs(instruction &made, int first, int count);
    void read_address(instruction &made);
    void read_access(instruction made, opcode &code);
    void read_collective(instruction made, opcode &code);
    void read_matrix_product(instruction made, const opcode &code);
    void read_copy(instruction made, const opcode &code);
    void read_barrier(instruction made, opcode &code);
    void read_call(instruction made);
    void read_move(instruction made, std::string_view type);
    void read_arithmetic(instruction made, std::string_view name);
    void add_free_arithmetic(instruction made, std::string_view name, slot output,
                             std::array<slot, 5> inputs);

    module &home;
    lexer tokens;
    std::unique_ptr<function> built = std::make_unique<function>();
    std::vector<std::unordered_map<std::string_view, slot>> scopes; /* of registers; the innermost is last */
    std::map<std::string_view, variable> variables;
    std::map<std::pair<preset::source, uint64_t>, slot> preset_slots;
    std::map<std::string_view, int> labels;
    std::vector<std::pair<int, std::string_view>> branches; /* with the labels that they go to */
    slot carry_flag = unused;
    uint16_t site = 0;
};

} // namespace ptx
