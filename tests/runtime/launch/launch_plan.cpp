// Takes mpirun's command line. It prints the nodes that the job would have, or with START_ON=HOST runs the job's
// program there as mpirun would run an agent.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "apps/mpirun/options.hpp"
#include "support/error.hpp"

namespace {

using encore::text;

template <typename Items>
void show(const char* key, const Items& items) {
  std::string line = key;
  for (const auto& item : items) line += text('\t', item);
  std::puts(line.c_str());
}

void show_plan(const encore::coordinator::Job& job) {
  const encore::launch::Hosts& hosts = job.hosts;
  std::vector<int> ranks;
  for (const encore::coordinator::Section& section : job.sections) ranks.push_back(section.ranks);
  std::vector<std::string> direct = hosts.names;
  std::erase_if(direct, [&](const std::string& name) { return !starts_directly(hosts.starter, name); });
  show("ranks", ranks);
  show("names", hosts.names);
  show("homes", hosts.homes);
  show("direct", direct);
  show("starter", words_to_start(hosts.starter, "HOST", job.sections.front().command));
  show("settings",
       std::vector{hosts.interface, text(hosts.fanout), text(hosts.launch_timeout.count()),
                   text(hosts.node_timeout.count()), text(hosts.redundancy.kind), text(hosts.redundancy.parities)});
}

void start_on(const std::string& host, const encore::coordinator::Job& job) {
  std::vector<std::string> program = job.sections.front().command;
  for (std::string& word : program) {
    if (word == "COLON") word = ":";  // which would have begun a section
  }
  std::vector<std::string> words = words_to_start(job.hosts.starter, host, program);
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();
  ::execvp(pointers.front(), pointers.data());
  encore::fail_system(words.front());
}

}  // namespace

int main(int argc, char** argv) try {
  const encore::mpirun::Request request = encore::mpirun::parse_command_line({argv + 1, argv + argc});
  if (request.suite) {
    show("runs", request.suite->job_words);
  } else if (const char* host = std::getenv("START_ON")) {
    start_on(host, request.job);
  } else {
    show_plan(request.job);
  }
  return 0;
} catch (const std::exception& error) {
  return std::fputs(error.what(), stderr) < 0 ? 1 : 2;
}
