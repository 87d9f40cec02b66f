#include "bindings/session_calls.hpp"

#include "bindings/errors.hpp"
#include "support/printable.hpp"

namespace encore::bindings {
namespace {

struct ThreadLevel {
  int value;
  std::string_view name;
};

constexpr std::array thread_levels{ThreadLevel{MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
                                   ThreadLevel{MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
                                   ThreadLevel{MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
                                   ThreadLevel{MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"}};

}  // namespace

mpi::Handle open_session(const mpi::Hints& hints, mpi::ErrorHandler& handler) {
  begin_session();
  const std::lock_guard held(process().lock);  // it may have been off when this call began
  const Ref<mpi::Communicator> scope = new_scope(handler_for(mpi::ErrorHandler::Owner::session, handler));
  const std::string* level = hints.find("thread_level");
  if (level != nullptr && std::ranges::count(thread_levels, *level, &ThreadLevel::name) == 0) {
    throw mpi::CommunicatorError(
        Error(ErrorClass::info_value, text("thread_level is '", printable(*level), "', which names no level")), scope);
  }
  return registry().sessions.add(make_ref<mpi::Session>(scope));
}

mpi::Hints describe_session(const Job& job) {
  mpi::Hints hints;
  hints.set("thread_level", std::ranges::find(thread_levels, job.thread_level, &ThreadLevel::value)->name);
  hints.set("mpi_memory_alloc_kinds", "mpi,system");
  return hints;
}

Ref<mpi::Group> group_of_set(std::string_view name) {
  const auto is_named = [name](std::string_view set) {
    return std::ranges::equal(name, set,
                              [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); });
  };
  if (is_named(process_sets[0])) return registry().world().local_group();
  if (is_named(process_sets[1])) return registry().alone().local_group();
  fail(ErrorClass::arg, "there is no process set '", printable(name), "'; there are mpi://WORLD and mpi://SELF");
}

std::string_view set_name_at(int position) {
  if (position >= 0 && position < std::ssize(process_sets)) return process_sets[position];
  fail(ErrorClass::arg, "n is ", position, ", but there are ", process_sets.size(), " process sets");
}

Ref<mpi::ErrorHandler> handler_for(mpi::ErrorHandler::Owner owner, mpi::ErrorHandler& handler) {
  if (handler.kind != mpi::ErrorHandler::Kind::user || handler.owner == owner) return Ref(&handler);
  fail(ErrorClass::errhandler, "the error handler was made for another kind of object");
}

Ref<mpi::Communicator> dressed(Ref<mpi::Communicator> comm, const mpi::Hints& hints, mpi::ErrorHandler& handler) {
  if (comm) {
    comm->hints = hints;
    comm->error_handler = handler_for(mpi::ErrorHandler::Owner::communicator, handler);
  }
  return comm;
}

std::string_view string_tag_in(std::string_view tag) {
  if (tag.size() <= MPI_MAX_STRINGTAG_LEN) return tag;
  fail(ErrorClass::arg, "stringtag has ", tag.size(), " bytes, and the limit is ", MPI_MAX_STRINGTAG_LEN);
}

}  // namespace encore::bindings
