#include "bindings/attribute_calls.hpp"

#include "bindings/handles.hpp"

#ifndef MPI_ABI_VERSION
// MPICH's MPI_COMM_DUP_FN is the address of this function.
ENCORE_EXPORT int MPIR_Dup_fn(MPI_Comm /*comm*/, int /*keyval*/, void* /*extra_state*/, void* value_in, void* value_out,
                              int* flag) {
  *static_cast<void**>(value_out) = value_in;
  *flag = 1;
  return MPI_SUCCESS;
}
#endif

namespace encore::bindings {
namespace {

using mpi::Communicator;

struct CommKeyval final : mpi::Keyval {
  std::optional<void*> copy(mpi::Handle owner, void* value) const override {
    if (copy_function == MPI_COMM_NULL_COPY_FN) return std::nullopt;
    if (copy_function == MPI_COMM_DUP_FN) return value;
    void* copied = nullptr;
    int is_copied = 0;
    check("copy", copy_function(handle_out<Communicator>(owner), key, extra_state, value, &copied, &is_copied));
    return is_copied != 0 ? std::optional(copied) : std::nullopt;
  }

  void destroy(mpi::Handle owner, void* value) const override {
    if (delete_function == MPI_COMM_NULL_DELETE_FN) return;
    const int code = delete_function(handle_out<Communicator>(owner), key, value, extra_state);
    // Frees keep working after a fault, also if the callback wanted to communicate.
    const bool is_owed_to_fault = process().job != nullptr && process().job->participant.knows_of_fault();
    if (!is_owed_to_fault) check("delete", code);
  }

  static void check(const char* callback, int code) {
    if (code == MPI_SUCCESS) return;
    fail(code == MPIX_TRY_RELOAD ? ErrorClass::try_reload : ErrorClass::other, "an attribute's ", callback,
         " callback returned error ", code);
  }

  MPI_Comm_copy_attr_function* copy_function = nullptr;
  MPI_Comm_delete_attr_function* delete_function = nullptr;
  void* extra_state = nullptr;
  int key = MPI_KEYVAL_INVALID;
};

void* address_of(const int& value) { return const_cast<int*>(&value); }

}  // namespace

int create_keyval(MPI_Comm_copy_attr_function* copy, MPI_Comm_delete_attr_function* destroy, void* extra_state) {
  const auto keyval = make_ref<CommKeyval>();
  keyval->copy_function = copy;
  keyval->delete_function = destroy;
  keyval->extra_state = extra_state;
  return keyval->key = handle_out<mpi::Keyval>(registry().keyvals.add(keyval));
}

std::optional<void*> find_attribute(Job& job, const Communicator& comm, int keyval) {
  static constexpr int no_host = MPI_PROC_NULL;
  static constexpr int every_rank = MPI_ANY_SOURCE;
  static constexpr int yes = 1;
  static constexpr int no = 0;
  static constexpr int last_code = MPI_ERR_LASTCODE;
  switch (keyval) {
    case MPI_TAG_UB: return address_of(mpi::max_tag);
    case MPI_HOST: return address_of(no_host);
    case MPI_IO: return address_of(every_rank);
    case MPI_WTIME_IS_GLOBAL: return address_of(job.membership->directory().nodes() == 1 ? yes : no);
    case MPI_LASTUSEDCODE: return address_of(last_code);
    case MPI_APPNUM: return address_of(job.membership->seat().app_number);
    case MPI_UNIVERSE_SIZE: return address_of(job.membership->seat().size);
    default: return comm.attributes.find(object_in<mpi::Keyval>(keyval));
  }
}

Ref<Communicator> with_attributes_of(MPI_Comm original, Ref<Communicator> duplicate) {
  duplicate->attributes = object_in<Communicator>(original).attributes.duplicate(handle_in<Communicator>(original));
  return duplicate;
}

}  // namespace encore::bindings
