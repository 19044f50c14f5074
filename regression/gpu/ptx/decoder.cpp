/* decoder.cpp: a function's header and declarations, and the operands that they give a meaning. */
#include "decoder.h"

#include "error.h"
#include "memory.h"

#include <cstring>

namespace ptx
{

constexpr int largest_variable = 1 << 20; /* bytes; also the limit of a frame */
constexpr int frame_alignment = 16;

int bytes_of_type(std::string_view type)
{
    type.remove_prefix(type.starts_with('.') ? 1 : 0);
    if (type.empty() || !strchr("bsuf", type.front()))
        return 0;
    const std::string_view bits = type.substr(1);
    return bits == "8" ? 1 : bits == "16" ? 2 : bits == "32" ? 4 : bits == "64" ? 8 : 0;
}

static int round_up(int bytes, int alignment)
{
    return (bytes + alignment - 1) / alignment * alignment;
}

/* Reads what follows the space in a declaration such as `.shared .align 8 .b8 tile[512]`. */
decoder::declaration decoder::read_declaration(lexer &from)
{
    int element_bytes = 0, alignment = 0;
    while (from.peek().starts_with('.')) {
        const std::string_view word = from.next();
        if (word == ".align")
            alignment = from.count(4096);
        else if (bytes_of_type(word) > 0)
            element_bytes = bytes_of_type(word);
        else if (!word.starts_with(".ptr") && word != ".global")
            fail("the interpreter does not know ", word, " in a declaration");
    }
    declaration declared = {from.next(), element_bytes, std::max(alignment, element_bytes)};
    if (element_bytes == 0)
        fail(declared.name, " is declared without a type");
    if (from.accept("[")) {
        declared.bytes *= from.peek() == "]" ? 0 : from.count(largest_variable / element_bytes);
        from.expect("]");
    }
    return declared;
}

extent decoder::declare(ptx::space where, const declaration &declared)
{
    if (where == space::shared && !built->is_kernel)
        fail("the interpreter knows static shared memory only in kernels, not in ", built->name);
    int &top = where == space::parameter ? built->parameter_bytes
               : where == space::shared  ? built->shared_bytes
                                         : built->frame_bytes;
    const extent place = {round_up(top, declared.alignment), declared.bytes};
    top = place.offset + place.bytes;
    if (top > largest_variable)
        fail(built->name, " declares more than ", largest_variable, " bytes");
    variables[declared.name] = {where, place};
    return place;
}

/* Returns whether a body follows. */
bool decoder::read_header()
{
    while (tokens.accept(".visible") || tokens.accept(".weak") || tokens.accept(".extern"))
        continue;
    built->is_kernel = tokens.accept(".entry");
    if (!built->is_kernel)
        tokens.expect(".func");
    const auto read_parameter = [&] {
        tokens.expect(".param");
        return declare(built->is_kernel ? space::parameter : space::local, read_declaration(tokens));
    };
    if (tokens.accept("(")) {
        built->result = read_parameter();
        tokens.expect(")");
    }
    built->name = tokens.next();
    tokens.expect("(");
    while (!tokens.accept(")")) {
        built->parameters.push_back(read_parameter());
        tokens.accept(",");
    }
    while (tokens.peek().starts_with('.')) {
        const std::string_view directive = tokens.next();
        if (directive != ".maxntid" && directive != ".minnctapersm" && directive != ".maxnreg")
            fail("the interpreter does not know the directive ", directive);
        int product = tokens.count(1024);
        while (tokens.accept(","))
            product = std::min(product * tokens.count(1024), 1024);
        built->max_threads = directive == ".maxntid" ? product : built->max_threads;
    }
    return tokens.accept("{");
}

void decoder::read_directive(std::string_view directive)
{
    if (directive == ".loc") {
        site = home.site_of(tokens.rest_of_line());
        return;
    }
    if (directive == ".reg") {
        /* Numbered registers, such as %r<90>, get their slots when they are first used. */
        tokens.next();
        do {
            const std::string_view name = tokens.next();
            if (tokens.accept("<"))
                tokens.skip_past(">");
            else
                scopes.back()[name] = new_slot();
        } while (tokens.accept(","));
    } else if (directive == ".local" || directive == ".param") {
        declare(space::local, read_declaration(tokens));
    } else if (directive == ".shared") {
        declare(space::shared, read_declaration(tokens));
    } else if (directive == ".pragma") {
        tokens.next();
    } else {
        fail("the interpreter does not know the directive ", directive);
    }
    tokens.expect(";");
}

void decoder::read_body()
{
    scopes.emplace_back();
    while (!scopes.empty()) {
        const std::string_view token = tokens.next();
        if (token == "{")
            scopes.emplace_back();
        else if (token == "}")
            scopes.pop_back();
        else if (token.starts_with('.'))
            read_directive(token);
        else if (tokens.accept(":"))
            labels[token] = (int)built->code.size();
        else
            read_instruction(token);
    }
}

slot decoder::new_slot()
{
    return built->slot_count++;
}

slot decoder::preset_slot(preset::source from, uint64_t value)
{
    slot &to = preset_slots[{from, value}];
    if (to == unused) {
        to = new_slot();
        built->presets.push_back({to, from, value});
    }
    return to;
}

slot decoder::address_of(const variable &declared)
{
    return preset_slot(declared.space == space::local ? preset::frame_address : preset::literal,
                       declared.place.offset);
}

/* A global variable is allocated once for its module, and static shared memory in each kernel that uses it.
 */
slot decoder::address_in_module(std::string_view name)
{
    if (const auto known = home.global_addresses.find(name); known != home.global_addresses.end())
        return preset_slot(preset::literal, known->second);
    lexer from(home.declaration_of(name));
    const bool is_external = from.accept(".extern");
    if (from.accept(".shared")) {
        if (is_external && built->is_kernel)
            return preset_slot(preset::dynamic_shared, 0);
        return address_of({space::shared, declare(space::shared, read_declaration(from))});
    }
    from.expect(".global");
    const declaration declared = read_declaration(from);
    const uint64_t address = memory().allocate(declared.bytes);
    home.global_addresses.emplace(name, address);
    char *bytes = memory().find(address, declared.bytes);
    memset(bytes, 0, declared.bytes);
    if (from.accept("=")) {
        from.expect("{"); /* nvcc writes an array as its bytes */
        for (int at = 0; at < declared.bytes && !from.accept("}"); at++, from.accept(","))
            bytes[at] = (char)from.count(UINT8_MAX);
    }
    return preset_slot(preset::literal, address);
}

static bool is_numbered_register(std::string_view name)
{
    const std::string_view prefix = name.substr(0, name.find_first_of("0123456789"));
    return prefix != name && (prefix == "%r" || prefix == "%rd" || prefix == "%rs" || prefix == "%p" ||
                              prefix == "%f" || prefix == "%fd");
}

slot decoder::read_operand()
{
    if (tokens.is_at_number())
        return preset_slot(preset::literal, tokens.number());
    const std::string_view name = tokens.next();
    for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope)
        if (const auto found = scope->find(name); found != scope->end())
            return found->second;
    if (is_numbered_register(name))
        return scopes.front()[name] = new_slot();
    if (const auto found = variables.find(name); found != variables.end())
        return address_of(found->second);
    if (name == "_")
        return unused;
    if (name == "%laneid")
        return preset_slot(preset::lane, 0);
    static const std::map<std::string_view, preset::source> coordinates = {
        {"%tid.", preset::thread},
        {"%ntid.", preset::block_size},
        {"%ctaid.", preset::block},
        {"%nctaid.", preset::grid_size},
    };
    const auto coordinate = coordinates.find(name.substr(0, name.size() - 1));
    if (coordinate != coordinates.end() && name.back() >= 'x' && name.back() <= 'z')
        return preset_slot(coordinate->second, name.back() - 'x');
    return address_in_module(name);
}

void decoder::resolve_branches()
{
    for (const auto &[at, label] : branches) {
        const auto found = labels.find(label);
        if (found == labels.end())
            fail("the label ", label, " is not defined");
        built->code[at].target = found->second;
    }
    for (instruction &each : built->code)
        if (each.kind == kind::leave)
            each.target = (int)built->code.size();
    find_reconvergence_points(built->code);
}

std::unique_ptr<function> decoder::decode()
{
    if (!read_header())
        return nullptr;
    carry_flag = new_slot();
    read_body();
    resolve_branches();
    built->frame_bytes = round_up(built->frame_bytes, frame_alignment);
    built->shared_bytes = round_up(built->shared_bytes, frame_alignment);
    return std::move(built);
}

std::unique_ptr<function> decode_function(module &from, std::string_view text)
{
    return decoder(from, text).decode();
}

} // namespace ptx
