// Lets passcov watch the rewrite patterns and passes of an MLIR tool, and switch them off.
//
// passcov builds this header as a plugin by itself, for a tool that can load one. Any other tool compiles it in:
//
//     #include <passcov/mlir.h>       // its folder is `passcov --include-dir`
//     passcov::watch(registry);       // before the DialectRegistry goes to MlirOptMain or to a context
//
// MLIR hands each pass, and each attempt of a pattern, to its context's action handler as a callback. The handler here
// leaves out those that PASSCOV_OFF names, and appends what happened to the file PASSCOV_TRACE. Without that variable
// no handler is installed, so the lines can stay in a build that you ship.

#ifndef PASSCOV_MLIR_H
#define PASSCOV_MLIR_H

#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Rewrite/PatternApplicator.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace passcov {
namespace mlir_detail {

using Work = llvm::function_ref<void()>;

inline std::string variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

inline std::string replaced(std::string text, const std::string &from, const std::string &to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

// What passcov asks for, and the file that takes the answers. Any thread may use it.
class Trace {
public:
  // Where passcov has learnt of a call's passes or patterns in another way, it says so, and they are not watched here.
  const bool watchesPasses = !variable("PASSCOV_WATCH").empty() && variable("PASSCOV_PASSES_REPORTED").empty();
  const bool watchesPatterns = !variable("PASSCOV_WATCH").empty() && variable("PASSCOV_PATTERNS_REPORTED").empty();

  bool isOff(const std::string &name) const {
    return off.find("," + replaced(name, ",", "%2C") + ",") != std::string::npos;
  }

  // Appends a line, unless it is there already. It is written at once, so that a crash loses nothing.
  void write(const std::string &line) {
    std::lock_guard<std::mutex> lock(mutex);
    if (!written.insert(line).second)
      return;
    std::string text = line + "\n";
    int descriptor = ::open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0 || ::write(descriptor, text.data(), text.size()) < 0)
      llvm::errs() << "passcov: cannot write to " << file << "\n";
    if (descriptor >= 0)
      ::close(descriptor);
  }

private:
  const std::string file = variable("PASSCOV_TRACE");
  const std::string off = "," + variable("PASSCOV_OFF") + ",";
  std::mutex mutex;
  std::set<std::string> written;
};

// A hash of an operation and all that it holds. It tells whether a pass or a pattern changed the IR, which MLIR does
// not tell a handler. OperationFingerPrint would do, but its SHA-1 is too slow to take twice for each attempt.
struct Fingerprint {
  uint64_t hash = 0;
  size_t operations = 0;

  explicit Fingerprint(mlir::Operation *op) { add(op); }

private:
  void mix(uint64_t word) { hash = ((hash << 23 | hash >> 41) ^ word) * 0x9e3779b97f4a7c15; }
  void mix(const void *pointer) { mix(uint64_t(reinterpret_cast<uintptr_t>(pointer))); }

  void add(mlir::Operation *op) {
    ++operations;
    mix(op);
    mix(op->getName().getAsOpaquePointer());
    mix(op->getLoc().getAsOpaquePointer());
    mix(op->getRawDictionaryAttrs().getAsOpaquePointer());
    if (op->getPropertiesStorageSize())
      mix(uint64_t(size_t(op->hashProperties())));
    for (mlir::OpOperand &operand : op->getOpOperands())
      mix(operand.get().getAsOpaquePointer());
    for (mlir::OpResult result : op->getOpResults())
      mix(result.getType().getAsOpaquePointer());
    for (mlir::BlockOperand &successor : op->getBlockOperands())
      mix(successor.get());
    for (mlir::Region &region : op->getRegions()) {
      for (mlir::Block &block : region)
        add(block);
      mix(&region);
    }
  }

  void add(mlir::Block &block) {
    for (mlir::BlockArgument argument : block.getArguments()) {
      mix(argument.getAsOpaquePointer());
      mix(argument.getType().getAsOpaquePointer());
    }
    for (mlir::Operation &op : block)
      add(&op);
    mix(&block);
  }
};

// Where an operation stands. It tells later whether a rewrite has erased it, without touching what may be freed.
class Position {
public:
  explicit Position(mlir::Operation *op) {
    for (; op; op = op->getParentOp())
      upwards.push_back(op);
  }

  // Only a module at the top is sure to outlive a rewrite. IR that hangs from anything else cannot be looked at again.
  bool isInModule() const { return !upwards.empty() && upwards.back()->getName().getStringRef() == "builtin.module"; }

  bool isStillThere() const {
    for (size_t level = upwards.size() - 1; level > 0; --level)
      if (!holds(upwards[level], upwards[level - 1]))
        return false;
    return true;
  }

private:
  static bool holds(mlir::Operation *parent, mlir::Operation *child) {
    for (mlir::Region &region : parent->getRegions())
      for (mlir::Block &block : region)
        for (mlir::Operation &op : block)
          if (&op == child)
            return true;
    return false;
  }

  std::vector<mlir::Operation *> upwards;
};

// The pattern that an action tries. MLIR keeps it private, as the one member that the class adds to its base.
inline const mlir::Pattern &patternOf(const mlir::tracing::Action &action) {
  static_assert(sizeof(mlir::ApplyPatternAction) == sizeof(mlir::tracing::Action) + sizeof(void *),
                "passcov does not know this release's ApplyPatternAction");
  const mlir::Pattern *pattern;
  std::memcpy(&pattern, reinterpret_cast<const char *>(&action) + sizeof(mlir::tracing::Action), sizeof pattern);
  return *pattern;
}

// What tells apart the classes of one name that several files have in anonymous namespaces. It is 0 for any other.
// It is the distance from a class's name to its virtual table, which is the same in every run of one build.
inline uintptr_t classKeyOf(const mlir::Pattern &pattern) {
  llvm::StringRef name = pattern.getDebugName();
  if (!name.contains("(anonymous namespace)::") && !name.contains("{anonymous}::"))
    return 0;
  uintptr_t table;
  std::memcpy(&table, static_cast<const void *>(&static_cast<const mlir::RewritePattern &>(pattern)), sizeof table);
  return table - reinterpret_cast<uintptr_t>(name.data());
}

// A text without the characters that have a meaning in a line of the trace.
inline std::string forTrace(std::string text) {
  for (char &character : text)
    if (character == '@' || character == '#' || character == '\n')
      character = '_';
  return text;
}

// A pattern's name for the user: its class, spelt alike by GCC and Clang. A pattern that is a plain function, as an
// operation's `canonicalize` method is, has no name in MLIR, and is called after the operation that it matches.
inline std::string nameOf(const mlir::Pattern &pattern, const std::string &root) {
  std::string name = pattern.getDebugName().str();
  if (name.empty())
    return forTrace("unnamed(" + root + ")");
  name = replaced(name, "(anonymous namespace)::", "");
  name = replaced(name, "{anonymous}::", "");
  while (name.find("> >") != std::string::npos)
    name = replaced(name, "> >", ">>");
  return forTrace(name);
}

// One class of pattern, as one pass uses it on one kind of operation. passcov judges all the uses of a NAME together,
// unless they are of several classes. It then asks for `NAME (OPERATION)` or `NAME (OPERATION in PASS)`.
struct Rule {
  std::string traced; // pattern:NAME#CLASS#OPERATION#PASS
  bool isOff = false;
  std::atomic<bool> hasFired{false};
  std::atomic<size_t> operationsCompared{0};
};

// Leaves out the actions that `--mlir-debug-counter` would, for a run in which passcov has moved that option's value
// to a variable: the option itself replaces the handler. Such a run has one thread.
class DebugCounter {
public:
  bool letsRun(llvm::StringRef tag) {
    if (settings.empty())
      return true;
    long skip = setting(tag.str() + "-skip", 0), count = setting(tag.str() + "-count", -1);
    long number = ++actions[tag.str()];
    return skip < 0 || (number > skip && (count < 0 || number <= skip + count));
  }

private:
  long setting(const std::string &name, long otherwise) const {
    size_t at = ("," + settings).rfind("," + name + "=");
    return at == std::string::npos ? otherwise : std::strtol(settings.c_str() + at + name.size() + 1, nullptr, 0);
  }

  const std::string settings = variable("PASSCOV_DEBUG_COUNTER");
  std::map<std::string, long> actions;
};

// The action handler of one context. MLIR calls it from several threads.
class Handler {
public:
  Handler() { trace.write("hello"); }

  void run(Work work, const mlir::tracing::Action &action) {
    llvm::StringRef tag = action.getTag();
    if (!counter.letsRun(tag))
      return;
    if (tag == "apply-pattern")
      return tryPattern(work, patternOf(action), llvm::cast<mlir::Operation *>(action.getContextIRUnits().front()));
    if (tag == "pass-execution")
      return runPass(work, static_cast<const mlir::PassExecutionAction &>(action));
    if (tag == "apply-conversion")
      return convert(work);
    work();
  }

  // Tells passcov that another handler has this context, so that what it would have seen there is no gap.
  void reportBlindness() {
    if (trace.watchesPasses)
      trace.write("unseen");
    if (trace.watchesPatterns)
      trace.write("unseen pattern:");
  }

private:
  // A pattern that has cost this many operations in fingerprints is taken to fire, so that large IR stays quick.
  static constexpr size_t mostOperationsCompared = 2000000;

  using LastAttempts = std::map<mlir::Operation *, std::pair<Rule *, Position>>;
  static inline thread_local LastAttempts *conversion = nullptr; // of the dialect conversion that this thread is in
  static inline thread_local const mlir::Pass *runningPass = nullptr;

  void runPass(Work work, const mlir::PassExecutionAction &action) {
    std::string name = action.getPass().getArgument().str();
    if (name.empty()) // the adaptor that runs a nested pipeline
      return work();
    if (trace.isOff(name))
      return trace.write("skipped " + name);
    const mlir::Pass *outerPass = std::exchange(runningPass, &action.getPass());
    if (trace.watchesPasses) {
      trace.write("called " + name);
      uint64_t before = Fingerprint(action.getOp()).hash;
      work();
      if (Fingerprint(action.getOp()).hash != before)
        trace.write("fired " + name);
    } else {
      work();
    }
    runningPass = outerPass;
  }

  void tryPattern(Work work, const mlir::Pattern &pattern, mlir::Operation *op) {
    Rule &rule = ruleFor(pattern);
    if (rule.isOff) // MLIR takes that for no match
      return;
    if (conversion)
      conversion->erase(op);
    if (!trace.watchesPatterns || rule.hasFired)
      return work();
    if (mayHaveChangedIR(work, rule, op))
      return reportFiring(rule);
    if (conversion)
      conversion->emplace(op, std::make_pair(&rule, Position(op)));
  }

  // Tries a pattern, and compares the nearest isolated operation, such as the function, which no other thread changes.
  static bool mayHaveChangedIR(Work work, Rule &rule, mlir::Operation *op) {
    mlir::Operation *scope = op;
    while (scope && !scope->hasTrait<mlir::OpTrait::IsIsolatedFromAbove>())
      scope = scope->getParentOp();
    Position position(scope);
    if (!position.isInModule() || rule.operationsCompared > mostOperationsCompared) {
      work();
      return true;
    }
    Fingerprint before(scope);
    rule.operationsCompared += before.operations;
    work();
    return !position.isStillThere() || Fingerprint(scope).hash != before.hash;
  }

  // A dialect conversion puts off erasing and replacing until its end, so a pattern that does only that seems idle.
  // An operation that is gone by then was converted by the last pattern that was tried on it.
  void convert(Work work) {
    LastAttempts attempts;
    LastAttempts *outerConversion = std::exchange(conversion, &attempts);
    work();
    conversion = outerConversion;
    for (auto &[op, attempt] : attempts) {
      auto &[rule, position] = attempt;
      if (!rule->hasFired && !position.isStillThere())
        reportFiring(*rule);
    }
  }

  void reportFiring(Rule &rule) {
    rule.hasFired = true;
    trace.write("fired " + rule.traced);
  }

  // The rule that a pattern belongs to. Its first attempt writes `skipped` or `called`, and later ones only look it up.
  Rule &ruleFor(const mlir::Pattern &pattern) {
    std::optional<mlir::OperationName> rootKind = pattern.getRootKind();
    llvm::StringRef root = rootKind ? rootKind->getStringRef() : "any op";
    llvm::StringRef pass = runningPass ? runningPass->getArgument() : "no pass";
    uintptr_t classKey = classKeyOf(pattern);

    std::lock_guard<std::mutex> lock(mutex);
    auto known = rules.find(std::make_tuple(classKey, pattern.getDebugName(), root, pass));
    if (known != rules.end())
      return known->second;
    Rule &rule = rules[std::make_tuple(classKey, kept(pattern.getDebugName()), kept(root), kept(pass))];
    std::string name = "pattern:" + nameOf(pattern, root.str());
    std::string onRoot = forTrace(root.str()), inPass = forTrace(pass.str());
    rule.traced = name + "#" + std::to_string(intptr_t(classKey)) + "#" + onRoot + "#" + inPass;
    rule.isOff = trace.isOff(name) || trace.isOff(name + " (" + onRoot + ")") ||
                 trace.isOff(name + " (" + onRoot + " in " + inPass + ")");
    if (rule.isOff)
      trace.write("skipped " + rule.traced);
    else if (trace.watchesPatterns)
      trace.write("called " + rule.traced);
    return rule;
  }

  // A copy of a text that outlives the pattern or the pass which it came from.
  llvm::StringRef kept(llvm::StringRef text) { return *texts.insert(text.str()).first; }

  Trace trace;
  DebugCounter counter;
  std::mutex mutex;
  std::set<std::string> texts;
  std::map<std::tuple<uintptr_t, llvm::StringRef, llvm::StringRef, llvm::StringRef>, Rule> rules;
};

// A handler's place in a context. A context has one handler, and `--log-actions-to` or the tool itself may put in
// another. That shows here, as this one is destroyed while the context's diagnostic handlers still exist.
class Installation {
public:
  static void into(mlir::MLIRContext &context) {
    if (variable("PASSCOV_TRACE").empty() || isInstalledIn(&context))
      return;
    if (context.hasActionHandler())
      return Handler().reportBlindness();
    auto signOfLife = std::make_shared<bool>();
    context.getDiagEngine().registerHandler([signOfLife](mlir::Diagnostic &) { return mlir::failure(); });
    auto installation = std::make_shared<Installation>(&context, signOfLife);
    context.registerActionHandler(
        [installation](Work work, const mlir::tracing::Action &action) { installation->handler.run(work, action); });
  }

  Installation(mlir::MLIRContext *context, std::weak_ptr<bool> signOfLife) : context(context), signOfLife(signOfLife) {
    std::lock_guard<std::mutex> lock(everywhere().mutex);
    everywhere().contexts.insert(context);
  }

  ~Installation() {
    if (!signOfLife.expired())
      handler.reportBlindness();
    std::lock_guard<std::mutex> lock(everywhere().mutex);
    everywhere().contexts.erase(context);
  }

private:
  struct Contexts {
    std::mutex mutex;
    std::set<mlir::MLIRContext *> contexts;
  };

  // The contexts that have the handler. It is never destroyed, since a global context may outlive any static.
  static Contexts &everywhere() {
    static Contexts *contexts = new Contexts;
    return *contexts;
  }

  static bool isInstalledIn(mlir::MLIRContext *context) {
    std::lock_guard<std::mutex> lock(everywhere().mutex);
    return everywhere().contexts.count(context);
  }

  mlir::MLIRContext *context;
  std::weak_ptr<bool> signOfLife;
  Handler handler;
};

} // namespace mlir_detail

// Lets passcov watch and switch what runs in this context. Its variables are read now.
inline void watch(mlir::MLIRContext &context) { mlir_detail::Installation::into(context); }

// Lets passcov watch and switch what runs in every context that is given this registry.
inline void watch(mlir::DialectRegistry &registry) {
  registry.addExtension(+[](mlir::MLIRContext *context, mlir::BuiltinDialect *) { watch(*context); });
}

} // namespace passcov

#endif // PASSCOV_MLIR_H
