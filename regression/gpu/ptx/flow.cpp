/* flow.cpp: where the lanes of a warp meet again after a branch.
 *
 * That is the branch's immediate post-dominator, which is its dominator in the reversed flow graph. The
 * algorithm is that of Cooper, Harvey and Kennedy, "A simple, fast dominance algorithm" (2001). */
#include "program.h"

namespace ptx
{

namespace
{

constexpr int none = -1;

/* The node after the last instruction is the function's exit. */
std::array<int, 2> successors(const std::vector<instruction> &code, int at)
{
    const instruction &now = code[at];
    if (now.kind != kind::branch && now.kind != kind::leave)
        return {at + 1, none};
    return {now.target, now.guard == unused ? none : at + 1};
}

/* The nodes that reach the exit, in the postorder of a search backward from it. The exit is the last. */
std::vector<int> postorder_from_exit(const std::vector<instruction> &code)
{
    const int exit = (int)code.size();
    std::vector<std::vector<int>> predecessors(exit + 1);
    for (int at = 0; at < exit; at++)
        for (const int next : successors(code, at))
            if (next != none)
                predecessors[next].push_back(at);
    std::vector<int> order, stack = {exit};
    std::vector<bool> is_seen(exit + 1);
    while (!stack.empty()) {
        std::vector<int> &waiting = predecessors[stack.back()];
        if (waiting.empty()) {
            order.push_back(stack.back());
            stack.pop_back();
            continue;
        }
        const int node = waiting.back();
        waiting.pop_back();
        if (!is_seen[node])
            stack.push_back(node);
        is_seen[node] = true;
    }
    return order;
}

} // namespace

void find_reconvergence_points(std::vector<instruction> &code)
{
    const int exit = (int)code.size();
    const std::vector<int> order = postorder_from_exit(code);
    std::vector<int> rank(exit + 1), dominator(exit + 1, none);
    for (int place = 0; place < (int)order.size(); place++)
        rank[order[place]] = place;
    dominator[exit] = exit;

    const auto common_dominator = [&](int a, int b) {
        while (a != b) {
            int &lower = rank[a] < rank[b] ? a : b;
            lower = dominator[lower];
        }
        return a;
    };
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (auto node = order.rbegin() + 1; node != order.rend(); ++node) {
            int common = none;
            for (const int next : successors(code, *node))
                if (next != none && dominator[next] != none)
                    common = common == none ? next : common_dominator(common, next);
            has_changed = has_changed || dominator[*node] != common;
            dominator[*node] = common;
        }
    }
    for (int at = 0; at < exit; at++)
        code[at].reconvergence = dominator[at] == none ? exit : dominator[at];
}

} // namespace ptx
