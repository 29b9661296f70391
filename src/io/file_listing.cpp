#include "io/file_listing.h"

#include <fnmatch.h>

#include <algorithm>
#include <limits>
#include <set>

#include "expr/functions/text_parsing.h"
#include "io/commit_journal.h"
#include "io/folder_lock.h"

namespace broadhead {
namespace {

constexpr size_t kMaxGlobChoices = 100'000;

bool is_hidden(Text name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == Text::npos) ||
         name.ends_with("._COPYING_");
}

// `a{b,c}` is `ab` and `ac`. The innermost braces go first.
std::set<std::string> expand_braces(const std::string& pattern) {
  std::set<std::string> done;
  std::vector<std::string> pending{pattern};
  for (size_t steps = 0; !pending.empty(); ++steps) {
    if (steps == kMaxGlobChoices) throw unsupported("a glob with so many choices: " + pattern);
    const std::string text = std::move(pending.back());
    pending.pop_back();
    const size_t close = text.find('}'), open = text.rfind('{', close);
    if (close == std::string::npos || open == std::string::npos) {
      done.insert(text);
      continue;
    }
    for (size_t start = open + 1, end; start <= close; start = end + 1) {
      end = std::min(text.find(',', start), close);
      pending.push_back(text.substr(0, open) + text.substr(start, end - start) +
                        text.substr(close + 1));
    }
  }
  return done;
}

bool matches(const std::string& pattern, const std::string& name) {
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

int64_t time_option(const FileOptions& options, Text name, int64_t otherwise,
                    const Settings& settings) {
  const auto text = find_option(options, name);
  if (!text) return otherwise;
  const auto& zone = TimeZone::named(find_option(options, "timeZone").value_or(settings.time_zone));
  const Checked<int64_t> time = text_to_timestamp(*text, &zone);
  if (!time.ok()) throw invalid_option(name, *text, "a time such as 2024-06-01T13:00:00");
  return time.value;
}

struct Found {
  Location location;
  FolderEntry entry;
};

class Lister {
 public:
  Lister(const FileOptions& options, const Settings& settings)
      : recursive_(flag_option(options, "recursiveFileLookup")),
        name_patterns_(expand_braces(find_option(options, "pathGlobFilter").value_or("*"))),
        after_(
            time_option(options, "modifiedAfter", std::numeric_limits<int64_t>::min(), settings)),
        before_(
            time_option(options, "modifiedBefore", std::numeric_limits<int64_t>::max(), settings)) {
    if (const auto base = find_option(options, "basePath")) base_.emplace(*base, options);
  }

  // A path that exists is taken as it is, even if it looks like a pattern.
  std::vector<Found> expand(const Location& pattern) {
    if (const auto entry = pattern.find()) return {{pattern, *entry}};
    std::vector<Found> found;
    if (pattern.text().find_first_of("*?[") == std::string::npos) return found;
    for (const auto& [folder, own] : expand(pattern.parent())) {
      if (!own.is_folder) continue;
      const FolderLock lock = settle(folder);
      for (const FolderEntry& entry : folder.children()) {
        if (matches(pattern.name(), entry.name) &&
            (!is_hidden(entry.name) || entry.name == pattern.name())) {
          found.push_back({folder / entry.name, entry});
        }
      }
    }
    return found;
  }

  void add_root(const Found& root) {
    const Location folder = root.entry.is_folder ? root.location : root.location.parent();
    std::vector<std::string> folders;
    for (Location at = folder; base_ && at != *base_; at = at.parent()) {
      if (at == at.parent()) {
        throw invalid_option("basePath", base_->text(), "a parent of " + root.location.text());
      }
      if (!recursive_) folders.insert(folders.begin(), at.name());
    }
    if (!root.entry.is_folder) return add_file(root, folders);
    const auto first = std::ssize(files_);
    const FolderLock lock = settle(folder);
    add_folder(folder, folders);
    // As in Spark, subfolders are read only if they are partitions.
    const auto is_partitioned = [](const DataFile& file) {
      return std::ranges::any_of(file.folders, [](const std::string& name) {
        return name.find('=') != std::string::npos;
      });
    };
    if (std::none_of(files_.begin() + first, files_.end(), is_partitioned)) {
      const auto is_below = [&](const DataFile& file) {
        return file.folders.size() > folders.size();
      };
      files_.erase(std::remove_if(files_.begin() + first, files_.end(), is_below), files_.end());
    }
  }

  std::vector<DataFile> take_files() {
    const auto is_empty = [](const DataFile& file) { return file.size == 0; };
    if (!std::ranges::all_of(files_, is_empty)) std::erase_if(files_, is_empty);
    return std::move(files_);
  }

 private:
  // Finishes the commits that were cut short, and holds off new ones while the result lives.
  FolderLock settle(const Location& folder) {
    const Location root = table_root(folder);
    FolderLock lock(root.parent(), FolderLock::Kind::Shared);
    for (Location at = folder; settled_.insert(at.text()).second; at = at.parent()) {
      finish_commits_in(at, at.children());
      if (at == root) break;
    }
    return lock;
  }

  void add_folder(const Location& folder, std::vector<std::string>& folders) {
    std::vector<FolderEntry> entries = folder.children();
    if (finish_commits_in(folder, entries)) entries = folder.children();
    for (const FolderEntry& entry : entries) {
      if (is_hidden(entry.name)) continue;
      if (!entry.is_folder) {
        add_file({folder / entry.name, entry}, folders);
        continue;
      }
      if (!recursive_) folders.push_back(entry.name);
      add_folder(folder / entry.name, folders);
      if (!recursive_) folders.pop_back();
    }
  }

  void add_file(const Found& file, const std::vector<std::string>& folders) {
    const FolderEntry& entry = file.entry;
    const auto fits = [&](const std::string& pattern) { return matches(pattern, entry.name); };
    if (entry.modified_micros > after_ && entry.modified_micros < before_ &&
        std::ranges::any_of(name_patterns_, fits)) {
      files_.push_back({file.location, entry.size, folders, entry.modified_micros});
    }
  }

  bool recursive_;
  std::set<std::string> name_patterns_;
  int64_t after_, before_;
  std::optional<Location> base_;
  std::set<std::string> settled_;
  std::vector<DataFile> files_;
};

}  // namespace

std::vector<DataFile> list_files(const std::vector<std::string>& paths, PathKind kind,
                                 const FileOptions& options, const Settings& settings) {
  Lister lister(options, settings);
  for (const std::string& path : paths) {
    const Location given(path, options);
    if (const auto entry = given.find()) {
      lister.add_root({given, *entry});
      continue;
    }
    bool any_found = kind == PathKind::Table;
    for (const std::string& choice : expand_braces(path)) {
      for (const Found& root : lister.expand({choice, options}))
        lister.add_root(root), any_found = true;
    }
    if (!any_found) {
      throw analysis_error("PATH_NOT_FOUND", "Path does not exist: " + given.uri() + ".");
    }
  }
  return lister.take_files();
}

}  // namespace broadhead
