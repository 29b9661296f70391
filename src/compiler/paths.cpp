// Forking paths, and choosing which one to follow next.

#include <algorithm>

#include "compiler/interpreter.h"

namespace broadhead::compiler {

void Interpreter::give_up(std::string why) {
  Origin place = origin();
  place.failure = std::move(why);
  Block& ending = builder.block(builder.current());
  ending.exit = Exit::Mark;
  ending.origin = std::make_shared<const Origin>(std::move(place));
  alive_ = false;
}

bool Interpreter::may_catch() {
  return std::any_of(graph().roots.begin(), graph().roots.end(), [&](const Sym& root) {
    const Object& caller = graph()[root];
    return caller.code->operations[caller.position].catches;
  });
}

// Most columns hold no null, so a model that lacks an answer for None does not stop the rest.
void Interpreter::attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const Refusal& refusal) {
    if (!path_.supposes_none && !path_.is_rare) throw;
    give_up(refusal.what);
  }
}

void Interpreter::on_copy(BlockId block, const std::function<void()>& action) {
  compilation.spend(graph().objects.size());
  Path original = path_;
  original.block = builder.current();
  builder.enter(block);
  attempt(action);
  if (alive_) park();
  path_ = std::move(original);
  builder.enter(path_.block);
  alive_ = true;
}

void Interpreter::fork(Exit test, Reg condition, const std::function<void()>& taken) {
  const BlockId passed = builder.new_block(), rest = builder.new_block();
  builder.branch(test, condition, passed, rest);
  builder.enter(rest);
  on_copy(passed, taken);
}

void Interpreter::settle(Syms values, size_t count, const std::function<void(const Syms&)>& then,
                         bool to_type) {
  for (size_t k = 0; k < std::min(count, values.size()); ++k) {
    if (!values[k].optional) continue;
    const Reg reg = values[k].index;
    const auto learn = [&](Syms& known, bool is_none) {
      const auto update = [&](Sym& value) {
        if (!value.is_runtime() || value.index != reg) return;
        value.optional = false;
        if (is_none) value = {.kind = Sym::Kind::Constant, .index = reg, .object = Py_None};
      };
      graph().for_each_value(update);
      std::for_each(known.begin(), known.end(), update);
    };
    fork(Exit::IfNull, reg, [&] {
      Syms copy = values;
      learn(copy, true);
      path_.supposes_none = true;
      settle(std::move(copy), count, then, to_type);
    });
    learn(values, false);
  }
  if (!to_type || !settle_json(values, count, then)) then(values);
}

// A path that goes back to a loop's header waits until the rest of the body has been followed.
std::vector<int> Interpreter::position_key(Path& path, bool for_scheduling) {
  std::vector<int> key;
  const Operation* op = nullptr;
  for (const Sym& root : path.graph.roots) {
    const Object& caller = path.graph[root];
    op = &caller.code->operations[caller.position];
    key.push_back(2 * op->rank);
  }
  if (!for_scheduling) {
    key.push_back(static_cast<int>(site_));
  } else if (path.looped) {
    key.back() = 2 * op->loop_end + 1;
    key.push_back(-op->rank);
  }
  return key;
}

void Interpreter::park() {
  compilation.spend(graph().objects.size());
  const bool joins = operation().joins;
  Path parked{reachable(graph(), graph().roots),
              builder.current(),
              path_.looped,
              path_.loops,
              path_.supposes_none,
              path_.is_rare};
  std::vector<int> key = position_key(parked, true);
  waiting_[std::move(key)].push_back({std::move(parked), joins});
  alive_ = false;
}

void Interpreter::run_paths() {
  constexpr size_t kMostGarbage = 48;
  park();
  while (!waiting_.empty()) {
    const auto first = waiting_.begin();
    std::vector<Waiting>& here = first->second;
    if (std::none_of(here.begin(), here.end(), [](const Waiting& w) { return !w.joins; })) {
      std::vector<Path> paths;
      for (Waiting& waiting : here) paths.push_back(std::move(waiting.path));
      here.clear();
      for (Path& path : merge(std::move(paths))) {
        const Object& top = path.graph[path.graph.roots.back()];
        if (top.code->operations[top.position].loop_end < 0 || enter_loop(path)) {
          here.push_back({std::move(path), false});
        }
      }
    }
    const auto ready = std::find_if(here.begin(), here.end(), [](auto& w) { return !w.joins; });
    alive_ = ready != here.end();
    if (alive_) {
      path_ = std::move(ready->path);
      path_.looped = false;
      builder.enter(path_.block);
      here.erase(ready);
    }
    if (here.empty()) waiting_.erase(first);

    for (const size_t size = graph().objects.size(); alive_;) {
      path_.supposes_none = path_.supposes_none && frame().code->is_model;
      attempt([&] { step(); });
      if (!alive_ || !operation().joins) continue;
      const bool is_first = waiting_.empty() || position_key(path_, true) < waiting_.begin()->first;
      // Parking also drops the objects that are no longer reached.
      if (!is_first || operation().loop_end >= 0 || graph().objects.size() > size + kMostGarbage)
        park();
    }
  }
}

}  // namespace broadhead::compiler
