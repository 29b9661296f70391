#include "expr/functions/java_regex.h"

#include <algorithm>
#include <map>

#include "kernels/error.h"

namespace broadhead {
namespace {

// Rewrites the few constructs that Java and PCRE2 spell or read differently.
class Translator {
 public:
  explicit Translator(Text pattern) : pattern_(pattern), rest_(pattern) {}

  std::string translate() {
    while (!rest_.empty()) {
      if (rest_[0] == '\\') {
        escape();
      } else if (rest_[0] == '[') {
        open_class();
      } else if (depth_ > 0) {
        class_member();
      } else if (rest_.starts_with("(?")) {
        flags();
      } else {
        out_ += take(1);
      }
    }
    return out_;
  }

 private:
  Text take(size_t count) {
    const Text taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  Text take_through(Text end) { return take(std::min(rest_.find(end), rest_.size()) + end.size()); }

  Error refuse(const char* construct) const {
    return unsupported(construct + (" in the regular expression '" + std::string(pattern_)) + "'");
  }

  // A class inside a class adds its members to it.
  void open_class() {
    const Text opening = take(rest_.starts_with("[^") ? 2 : 1);
    if (depth_++ == 0) {
      out_ += opening;
    } else if (opening == "[^") {
      throw refuse("a negated class inside a class");
    }
    // PCRE2 would take some of these for the start of a POSIX class.
    if (!rest_.empty() && Text("]:.=").find(rest_[0]) != Text::npos) out_.append("\\") += take(1);
  }

  void class_member() {
    if (rest_.starts_with("&&")) throw refuse("an intersection of classes");
    const Text member = take(1);
    if (member != "]" || --depth_ == 0) out_ += member;
  }

  void escape() {
    const Text opening = take(2);
    if (opening == "\\Q") {
      out_.append(opening) += take_through("\\E");
    } else if (opening == "\\u") {
      out_.append("\\x{").append(take(4)) += "}";
    } else if (opening == "\\0") {
      out_.append("\\o{").append(take(std::min<size_t>(rest_.find_first_not_of("01234567"), 3))) +=
          "}";
    } else if ((opening == "\\p" || opening == "\\P") && rest_.starts_with('{')) {
      const Text braced = take_through("}");
      property(braced.substr(1, braced.size() - 2), opening == "\\P");
    } else if (depth_ == 0 && opening.find_last_of("DSW") == 1) {
      // Outside a class, the JIT of PCRE2 10.42 lets these match only ASCII.
      out_.append("[").append(opening) += "]";
    } else {
      out_ += opening;
    }
    // After a set such as \w, Java reads a hyphen as itself.
    if (depth_ > 0 && rest_.starts_with('-') && opening.find_last_of("dDsSwWhHvVpP") == 1) {
      out_ += '\\';
      out_ += take(1);
    }
  }

  void property(Text name, bool negated) {
    static const std::map<Text, Text> kPosixClasses = {
        {"ASCII", "ascii"},  {"Alnum", "alnum"}, {"Alpha", "alpha"}, {"Blank", "blank"},
        {"Cntrl", "cntrl"},  {"Digit", "digit"}, {"Graph", "graph"}, {"Lower", "lower"},
        {"Print", "print"},  {"Punct", "punct"}, {"Space", "space"}, {"Upper", "upper"},
        {"XDigit", "xdigit"}};
    if (const auto posix = kPosixClasses.find(name); posix != kPosixClasses.end()) {
      const std::string member = (negated ? "[:^" : "[:") + std::string(posix->second) + ":]";
      out_ += depth_ > 0 ? member : "[" + member + "]";
      return;
    }
    if (name.starts_with("In") || name.starts_with("java"))
      throw refuse("a block or Java property");
    if (name.starts_with("Is")) name.remove_prefix(2);
    out_.append(negated ? "\\P{" : "\\p{").append(name == "Letter" ? "L" : name) += "}";
  }

  void flags() {
    out_ += take(2);
    for (const char flag : take(rest_.find_first_not_of("idmsuxU-"))) {
      if (flag == 'U' || flag == 'd') throw refuse("the flag U or d");
      if (flag != 'u') out_ += flag;
    }
  }

  Text pattern_, rest_;
  std::string out_ = "(*ANYCRLF)";
  int depth_ = 0;  // of character classes
};

}  // namespace

Regex compile_java_regex(Text pattern, const std::string& function) {
  std::string reason;
  if (auto regex = Regex::compile(Translator(pattern).translate(), {}, reason)) return *regex;
  throw Error(ErrorKind::Runtime, "INVALID_PARAMETER_VALUE.PATTERN",
              "The value of parameter(s) `regexp` in `" + function + "` is invalid: '" +
                  std::string(pattern) + "': " + reason + ".");
}

}  // namespace broadhead
