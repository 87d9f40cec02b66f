// What tests that run as MPI jobs share. They see the library only through <mpi.h>. Errors are fatal unless a test
// asks otherwise, so a call whose result is ignored is still checked.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include <string>
#include <vector>

namespace encore::test {

using Ints = std::vector<int>;
using Bytes = std::vector<unsigned char>;

int rank_in(MPI_Comm comm);
int size_of(MPI_Comm comm);
int world_rank();
int world_size();
/// Neighbours in a ring of all ranks. A lone rank is its own neighbour.
int next_rank();
int previous_rank();

/// Noise that any rank can make again from the seed. The ints lie in [-1000, 1000].
Ints ints(int count, int seed);
Bytes bytes(int count, int seed);
Ints iota(int count, int first = 0);
Ints joined(const std::vector<Ints>& parts);
/// `values` at every `stride`-th place, with `gap` between them.
Ints spread(const Ints& values, int stride);
inline constexpr int gap = -7777;

/// Combines ints(count, seed + r) element by element, for r from 0 to `ranks` - 1.
Ints fold_of_ints(int count, int seed, int ranks, int (*combine)(int, int));
Ints sum_of_ints(int count, int seed, int ranks);

/// Compares long arrays, and names the first difference.
testing::AssertionResult same(const Ints& actual, const Ints& expected);
testing::AssertionResult same(const Bytes& actual, const Bytes& expected);

int count_of(const MPI_Status& status, MPI_Datatype type);
int class_of(int error_code);
std::string text_of(int error_code);
/// The world ranks of a group's or communicator's members, in order.
Ints group_members(MPI_Group group);
Ints comm_members(MPI_Comm comm);

/// Owns a handle, and stands for it in calls.
template <typename Handle, int (*free_handle)(Handle*)>
class Owned {
 public:
  explicit Owned(Handle null) : null_(null), handle_(null) {}
  Owned(Owned&& other) noexcept : null_(other.null_), handle_(other.handle_) { other.handle_ = null_; }
  ~Owned() {
    if (handle_ != null_) free_handle(&handle_);
  }

  operator Handle() const { return handle_; }
  Handle* out() { return &handle_; }

 private:
  Handle null_;
  Handle handle_;
};

struct Comm : Owned<MPI_Comm, MPI_Comm_free> {
  Comm() : Owned(MPI_COMM_NULL) {}
};
struct Group : Owned<MPI_Group, MPI_Group_free> {
  Group() : Owned(MPI_GROUP_NULL) {}
};
struct Type : Owned<MPI_Datatype, MPI_Type_free> {
  Type() : Owned(MPI_DATATYPE_NULL) {}
};
struct Op : Owned<MPI_Op, MPI_Op_free> {
  Op() : Owned(MPI_OP_NULL) {}
};
struct Info : Owned<MPI_Info, MPI_Info_free> {
  Info() : Owned(MPI_INFO_NULL) {}
};

Comm duplicate(MPI_Comm comm);
Comm split_world(int color, int key);
Group group_of_ranks(const Ints& world_ranks);
/// A committed type for the arrays that spread() makes: one int with an extent of `stride` ints.
Type spread_int(int stride);

/// While one lives, errors on the predefined communicators, and on those made from them, are returned.
class ReturnedErrors {
 public:
  ReturnedErrors();
  ReturnedErrors(const ReturnedErrors&) = delete;
  ~ReturnedErrors();
};

enum class Form { blocking, nonblocking };

/// A suite whose tests run once with each form of a collective.
class BothForms : public testing::TestWithParam<Form> {
 protected:
  template <typename Blocking, typename Nonblocking, typename... Arguments>
  static void call(Blocking blocking, Nonblocking nonblocking, const Arguments&... arguments) {
    if (GetParam() == Form::blocking) {
      blocking(arguments...);
      return;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    nonblocking(arguments..., &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
};

inline auto both_forms() { return testing::Values(Form::blocking, Form::nonblocking); }

inline std::string form_name(const testing::TestParamInfo<Form>& form) {
  return form.param == Form::blocking ? "blocking" : "nonblocking";
}

}  // namespace encore::test
